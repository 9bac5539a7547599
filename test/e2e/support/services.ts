import { randomBytes } from "node:crypto";
import { composeCommand, containerUrls } from "../../../infra/stack/compose.ts";
import type { Instance } from "../../../infra/stack/instance.ts";
import { kept, own } from "../../../infra/stack/local.ts";
import { run } from "../../../infra/stack/run.ts";
import type { Options } from "../../../infra/stack/server.ts";
import { kafkaTool } from "../../../infra/stack/servers/kafka.ts";
import { maxwellConfig } from "../../../infra/stack/servers/maxwell.ts";
import { SERVERS, type ServerName } from "../../../infra/stack/servers/mod.ts";

export { freePort } from "../../../infra/stack/ports.ts";
export { kafkaTool };

export interface Service {
  /** `host:port` for Kafka, else `redis://`, `http://` or `mysql://user:password@`, with no path. */
  url: string;
  /** SIGKILL. */
  kill(): Promise<void>;
  /** Brings it back on the same port and data. */
  start(): Promise<void>;
}

/** Set when the tests run on Docker Compose. */
const PROJECT = process.env.STACK_COMPOSE_PROJECT;
const CONTAINERS = PROJECT ? containerUrls(process.env) : {};

const shared = new Map<ServerName, Promise<Service>>();

/** A running server that all tests share: its container, the one that is up in this checkout, or a new one. */
export async function service(name: ServerName): Promise<Service> {
  if (!shared.has(name)) shared.set(name, find(name));
  const server = await shared.get(name);
  await server.start();
  return server;
}

/** A running local server for one test alone. `stop` ends it and deletes its data. */
export async function privateService(name: ServerName, options: Options = {}) {
  const instance = await own(name, options);
  await instance.start();
  return { ...asService(instance), stop: () => instance.remove(), log: () => instance.log };
}

/** A database server whose changes a running Maxwell writes to a Kafka topic. */
export async function capturedDatabase() {
  const kafka = await service("kafka");
  if (PROJECT) return { url: (await service("mysql")).url, topic: "ODS_BASE_DB", stop: async () => {} };
  const [mariadb, topic] = [await privateService("mariadb"), freshNamespace()];
  const create = ["--bootstrap-server", kafka.url, "--create", "--topic", topic, "--partitions", "3"];
  await kafkaTool("org.apache.kafka.tools.TopicCommand", create);
  const config = [...maxwellConfig(mariadb.url, kafka.url), `kafka_topic=${topic}`];
  const maxwell = await privateService("maxwell", { config });
  return { url: mariadb.url, topic, stop: () => maxwell.stop().then(mariadb.stop) };
}

/** MariaDB, and MySQL where there is a build for the machine. */
export function mysqlFlavors(): ServerName[] {
  const unavailable = !CONTAINERS.mysql && SERVERS.mysql.unavailable;
  if (unavailable) console.warn(`NOT TESTED ON MYSQL, only on MariaDB: ${unavailable}`);
  return unavailable ? ["mariadb"] : ["mariadb", "mysql"];
}

/** A FRESHET_NAMESPACE, or a name for a database or topic, that no other test has. */
export function freshNamespace(): string {
  return `test_${randomBytes(5).toString("hex")}`;
}

async function find(name: ServerName): Promise<Service> {
  const url = CONTAINERS[name];
  if (!url) return asService(kept(name) ?? (await own(name)));
  const compose = async (...args: string[]) => void (await run(composeCommand(PROJECT, [...args, name])));
  return { url, kill: () => compose("kill"), start: () => compose("up", "--detach", "--wait") };
}

function asService(instance: Instance): Service {
  return { url: instance.url, kill: () => instance.kill(), start: () => instance.start() };
}
