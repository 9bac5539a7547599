import { join } from "node:path";
import { installed } from "../../../infra/stack/cache.ts";
import { javaHome } from "../../../infra/stack/java.ts";
import { fromMaven } from "../../../infra/stack/registries.ts";
import { run } from "../../../infra/stack/run.ts";

const VERSION = "2.3.0";
const CONNECTOR_VERSION = "5.0.0-2.2";
const PARTS = [
  "table-api-java-uber",
  "table-planner-loader",
  "table-runtime",
  "clients",
  "connector-files",
  "json",
  "csv",
];

const jars = {
  name: `flink-sql-${VERSION}`,
  install: (folder) =>
    fromMaven(
      folder,
      PARTS.map((part) => `org.apache.flink:flink-${part}:${VERSION}`),
    ),
};

const connector = {
  name: `flink-kafka-${CONNECTOR_VERSION}`,
  install: (folder) =>
    fromMaven(folder, [`org.apache.flink:flink-sql-connector-kafka:${CONNECTOR_VERSION}`], { alone: true }),
};

/** Flink SQL, writing CSV, since its Parquet needs Hadoop. */
export const flink = {
  packages: [jars, connector],
  async run(args, cwd) {
    const libs = `${await installed(jars)}/libs/*:${await installed(connector)}/libs/*`;
    const options = ["-Xms6g", "-Xmx6g", "-XX:+UseParallelGC", `-Djava.io.tmpdir=${cwd}`, "-cp", libs];
    const job = ["FlinkJob.java", "flink.sql"].map((name) => join(import.meta.dirname, name));
    return run([join(javaHome(17), "bin/java"), ...options, ...job, ...args], { cwd });
  },
  read: (glob) => `read_csv('${glob}', header = false, delim = ',', quote = '"', all_varchar = true)`,
};
