import { expect, test } from "bun:test";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { readSettings } from "../../api/settings/settings.ts";
import { containerUrls, freePorts, newSecrets, saveSecrets } from "../../infra/stack/compose.ts";
import { composeConfig } from "../../infra/stack/compose-reader.ts";
import { ROOT } from "../support/process.ts";
import { scratchFolder } from "../support/warehouse.ts";

const secrets = newSecrets();
const { services, volumes } = await composeConfig(secrets);
const dockerfile = readFileSync(join(ROOT, "infra/Dockerfile"), "utf8");

// Version 1 of docker-compose prints as one text what later versions print as an object or a list.
const published = ({ ports = [] }) =>
  ports.map((port) =>
    port.target ? `${port.host_ip}:${port.published}` : String(port).replace(/:[^:]*$/, ""),
  );
const mounted = ({ volumes = [] }) => volumes.map((volume) => volume.source ?? volume.split(":")[0]);
const commandOf = ({ command }) => [command].flat().join(" ");

test("it has Freshet and its six servers", () => {
  const names = ["clickhouse", "elasticsearch", "freshet", "kafka", "maxwell", "mysql", "redis"];
  expect(Object.keys(services).sort()).toEqual(names);
});

test("every image is pinned to a release, and Freshet's to the Bun that is tested", () => {
  const { freshet, ...servers } = services;
  for (const { image } of Object.values(servers)) expect(image).toMatch(/:v?\d+\.\d+\.\d+/);
  const [, bunVersion] = /BUN_VERSION := (\S+)/.exec(readFileSync(join(ROOT, "Makefile"), "utf8"));
  expect(freshet.build.dockerfile).toBe("infra/Dockerfile");
  expect(dockerfile).toContain(`FROM oven/bun:${bunVersion}-`);
});

test("Freshet does not run as root", () => {
  expect(dockerfile.match(/^USER .*/gm)).toEqual(["USER bun"]);
  expect(services.freshet.user).toBeUndefined();
});

test("every container has a health check, and waits for those that it needs", () => {
  const { freshet, ...servers } = services;
  expect(dockerfile).toMatch(/^HEALTHCHECK .*\n.*readyz/m);
  for (const { healthcheck } of Object.values(servers)) expect(healthcheck.test).not.toBeEmpty();
  const healthy = { condition: "service_healthy" };
  expect(freshet.depends_on).toMatchObject({ kafka: healthy, redis: healthy, clickhouse: healthy });
  expect(servers.maxwell.depends_on).toMatchObject({ kafka: healthy, mysql: healthy });
});

test("ports are open on loopback only", () => {
  const expected = [3306, 4700, 6379, 8123, 9092, 9200].map((port) => `127.0.0.1:${port}`);
  expect(Object.values(services).flatMap(published).sort()).toEqual(expected);
});

test("all that stores data has a named volume", () => {
  for (const name of Object.keys(services).filter((name) => name !== "maxwell")) {
    expect(mounted(services[name])).toContain(name);
    expect(volumes).toHaveProperty(name);
  }
});

test("Redis logs its writes and evicts nothing, and Kafka keeps everything", () => {
  expect(commandOf(services.redis)).toMatch(/--appendonly yes .*--maxmemory-policy noeviction/);
  expect(String(services.kafka.environment.KAFKA_LOG_RETENTION_MS)).toBe("-1");
});

test.each(["clickhouse", "elasticsearch"])("Freshet takes its settings for %s", async (kind) => {
  const { environment } = (await composeConfig(secrets, kind)).services.freshet;
  expect(readSettings(environment)).toMatchObject({ adminToken: secrets.ADMIN_TOKEN, sink: { kind } });
  const [inside, outside] = [
    environment.FRESHET_SINK_URL,
    containerUrls({ ...secrets, ...(await freePorts()) })[kind],
  ];
  const { username, password } = new URL(outside);
  expect(new URL(inside)).toMatchObject({ hostname: kind, username, password });
});

test("the tests look for each container on the port where it is published", async () => {
  const variables = { ...secrets, ...(await freePorts()) };
  const moved = (await composeConfig(variables)).services;
  for (const [name, url] of Object.entries(containerUrls(variables)))
    expect(url).toEndWith(published(moved[name])[0]);
  expect(moved.kafka.environment.KAFKA_ADVERTISED_LISTENERS).toContain(published(moved.kafka)[0]);
});

test.each(Object.keys(secrets))("%s has no default", async (name) => {
  await expect(composeConfig({ ...secrets, [name]: "" })).rejects.toThrow(/run make up/);
});

test("secrets are generated once, into a file that only its owner can read", () => {
  using folder = scratchFolder();
  const [first, again, other] = ["one", "one", "other"].map((name) => {
    saveSecrets(join(folder.path, name));
    return parseEnv(readFileSync(join(folder.path, name), "utf8"));
  });
  expect(again).toEqual(first);
  expect(new Set([first, other].flatMap(Object.values)).size).toBe(2 * Object.keys(secrets).length);
  expect(statSync(join(folder.path, "one")).mode & 0o777).toBe(0o600);
});
