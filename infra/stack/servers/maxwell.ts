import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { java, javaHome } from "../java.ts";
import { fromMaven } from "../registries.ts";
import { run } from "../run.ts";
import type { Server } from "../server.ts";
import { KAFKA_VERSION } from "./kafka.ts";

const VERSION = "1.22.6";
const USUAL_PROPERTIES = join(import.meta.dirname, "../../compose/maxwell.properties");

export const maxwell: Server = {
  package: {
    name: `maxwell-${VERSION}`,
    async install(folder) {
      // Its own Kafka client is too old for the broker, and its LZ4 would shadow the new client's.
      const client = `org.apache.kafka:kafka-clients:${KAFKA_VERSION}`;
      await fromMaven(folder, [client, `com.zendesk:maxwell:${VERSION}`]);
      rmSync(join(folder, "libs/lz4-1.3.0.jar"));
      await addNashornClass(folder);
    },
  },
  async prepare({ home, folder }, { config = [] }) {
    const properties = join(folder, "config.properties");
    writeFileSync(properties, [readFileSync(USUAL_PROPERTIES, "utf8"), ...config].join("\n"));
    return { url: "", command: java(home, 256, "com.zendesk.maxwell.Maxwell", "--config", properties) };
  },
  isReady: ({ log }) => log.includes("Binlog connected"),
  settings: () => ({}),
};

/** The lines that make Maxwell carry a database server's changes to Kafka. */
export function maxwellConfig(mysqlUrl: string, brokers: string): string[] {
  const { hostname, port, username, password } = new URL(mysqlUrl);
  return [
    `host=${hostname}`,
    `port=${port}`,
    `user=${username}`,
    `password=${password}`,
    `kafka.bootstrap.servers=${brokers}`,
  ];
}

/** Maxwell names a class of the script engine that left Java in version 15, and uses it only for scripts. */
async function addNashornClass(folder: string): Promise<void> {
  const tool = (name: string): string => join(javaHome(17), "bin", name);
  const cwd = join(folder, "nashorn");
  mkdirSync(cwd);
  writeFileSync(
    join(cwd, "ScriptObjectMirror.java"),
    "package jdk.nashorn.api.scripting; public class ScriptObjectMirror {}",
  );
  await run([tool("javac"), "-d", ".", "ScriptObjectMirror.java"], { cwd });
  await run([tool("jar"), "--create", "--file", "../libs/nashorn.jar", "jdk"], { cwd });
}
