import { randomBytes } from "node:crypto";
import type { Instance } from "../../../infra/stack/instance.ts";
import { kept, own } from "../../../infra/stack/local.ts";
import type { Options } from "../../../infra/stack/server.ts";
import { SERVERS, type ServerName } from "../../../infra/stack/servers/mod.ts";

export { freePort } from "../../../infra/stack/ports.ts";
export { kafkaTool } from "../../../infra/stack/servers/kafka.ts";

export interface Service {
  /** `host:port` for Kafka, else `redis://`, `http://` or `mysql://user:password@`, with no path. */
  url: string;
  /** SIGKILL. */
  kill(): Promise<void>;
  /** Brings it back on the same port and data. */
  start(): Promise<void>;
}

const shared = new Map<ServerName, Promise<Service>>();

/** A running server that all tests share: the one that is up in this checkout, or else a new one. */
export async function service(name: ServerName): Promise<Service> {
  if (!shared.has(name)) shared.set(name, Promise.resolve(kept(name) ?? own(name)).then(asService));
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

/** MariaDB, and MySQL where there is a build for the machine. */
export function mysqlFlavors(): ServerName[] {
  const { unavailable } = SERVERS.mysql;
  if (unavailable) console.warn(`NOT TESTED ON MYSQL, only on MariaDB: ${unavailable}`);
  return unavailable ? ["mariadb"] : ["mariadb", "mysql"];
}

/** A FRESHET_NAMESPACE, or a name for a database or topic, that no other test has. */
export function freshNamespace(): string {
  return `test_${randomBytes(5).toString("hex")}`;
}

function asService(instance: Instance): Service {
  return { url: instance.url, kill: () => instance.kill(), start: () => instance.start() };
}
