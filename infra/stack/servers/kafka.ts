import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { installed } from "../cache.ts";
import { java } from "../java.ts";
import { fromMaven } from "../registries.ts";
import { run } from "../run.ts";
import type { Server } from "../server.ts";

export const KAFKA_VERSION = "4.4.0";

export const kafka: Server = {
  package: {
    name: `kafka-${KAFKA_VERSION}`,
    install: (folder) =>
      fromMaven(folder, [
        `org.apache.kafka:kafka_2.13:${KAFKA_VERSION}`,
        `org.apache.kafka:kafka-tools:${KAFKA_VERSION}`,
        "org.slf4j:slf4j-simple:1.7.36",
      ]),
  },
  async prepare({ home, folder, port, peerPort }, { config = [], listeners = [] }) {
    const usual = [`PLAINTEXT://127.0.0.1:${port}`, `CONTROLLER://127.0.0.1:${peerPort}`];
    const properties = join(folder, "server.properties");
    const lines = [
      "process.roles=broker,controller",
      "node.id=1",
      `controller.quorum.voters=1@127.0.0.1:${peerPort}`,
      `listeners=${[...usual, ...listeners].join(",")}`,
      "controller.listener.names=CONTROLLER",
      `log.dirs=${folder}/data`,
      "offsets.topic.replication.factor=1",
      "offsets.topic.num.partitions=1",
      "transaction.state.log.replication.factor=1",
      "transaction.state.log.num.partitions=1",
      "transaction.state.log.min.isr=1",
      "group.initial.rebalance.delay.ms=0",
      ...config,
    ];
    writeFileSync(properties, lines.join("\n"));
    const clusterId = `--cluster-id=${randomBytes(16).toString("base64url")}`;
    await kafkaTool("kafka.tools.StorageTool", ["format", clusterId, "--config", properties]);
    return { url: `127.0.0.1:${port}`, command: java(home, 768, "kafka.Kafka", properties) };
  },
  isReady: ({ log }) => log.includes("Kafka Server started"),
  settings: (url) => ({ FRESHET_KAFKA_BROKERS: url }),
};

/** Runs one of Kafka's own tools, named by its class, and gives what it printed. */
export async function kafkaTool(className: string, args: string[], input?: string): Promise<string> {
  const quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn";
  return run(java(await installed(kafka.package), 256, quiet, className, ...args), { input });
}
