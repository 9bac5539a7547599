import { randomBytes } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "./ports.ts";
import { run } from "./run.ts";
import type { ServerName } from "./servers/mod.ts";

type Variables = Record<string, string | undefined>;

const INFRA = join(import.meta.dirname, "..");
export const SECRETS_FILE = join(INFRA, ".env");

const SECRETS = [
  "ADMIN_TOKEN",
  "REDIS_PASSWORD",
  "CLICKHOUSE_PASSWORD",
  "ELASTIC_PASSWORD",
  "MYSQL_ROOT_PASSWORD",
  "MAXWELL_PASSWORD",
];
const PORTS = ["API", "KAFKA", "REDIS", "CLICKHOUSE", "ELASTICSEARCH", "MYSQL"].map((name) => `${name}_PORT`);

/** Builds the image, and returns once every container is healthy. */
export const UP = ["up", "--build", "--detach", "--wait"];

export function composeFiles(sink = "clickhouse"): string[] {
  const overlay = sink === "elasticsearch" ? ["compose/elasticsearch-sink.yml"] : [];
  return ["docker-compose.yml", ...overlay].flatMap((file) => ["--file", join(INFRA, file)]);
}

export function composeCommand(project: string, args: string[], sink?: string): string[] {
  return ["docker", "compose", "--project-name", project, ...composeFiles(sink), ...args];
}

export async function composeAnswers(): Promise<boolean> {
  try {
    await run(["docker", "compose", "version"]);
    await run(["docker", "info"], { timeout: 30_000 });
    return true;
  } catch {
    return false;
  }
}

export function newSecrets(): Record<string, string> {
  return Object.fromEntries(SECRETS.map((name) => [name, randomBytes(24).toString("hex")]));
}

/** Once only, since the volumes remember the passwords of their first start. */
export function saveSecrets(path: string = SECRETS_FILE): void {
  if (existsSync(path)) return;
  const lines = Object.entries(newSecrets()).map(([name, secret]) => `${name}=${secret}\n`);
  writeFileSync(path, lines.join(""), { mode: 0o600 });
}

export async function freePorts(): Promise<Variables> {
  return Object.fromEntries(await Promise.all(PORTS.map(async (name) => [name, String(await freePort())])));
}

/** How the host reaches each container of a stack that was started with these variables. */
export function containerUrls(given: Variables): Partial<Record<ServerName, string>> {
  return {
    kafka: `127.0.0.1:${given.KAFKA_PORT}`,
    redis: `redis://:${given.REDIS_PASSWORD}@127.0.0.1:${given.REDIS_PORT}`,
    clickhouse: `http://freshet:${given.CLICKHOUSE_PASSWORD}@127.0.0.1:${given.CLICKHOUSE_PORT}`,
    elasticsearch: `http://elastic:${given.ELASTIC_PASSWORD}@127.0.0.1:${given.ELASTICSEARCH_PORT}`,
    mysql: `mysql://root:${given.MYSQL_ROOT_PASSWORD}@127.0.0.1:${given.MYSQL_PORT}`,
  };
}
