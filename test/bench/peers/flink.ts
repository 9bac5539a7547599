import { join } from "node:path";
import { installed } from "../../../infra/stack/cache.ts";
import { javaHome } from "../../../infra/stack/java.ts";
import { fromMaven } from "../../../infra/stack/registries.ts";
import { run } from "../../../infra/stack/run.ts";

const VERSION = "2.3.0";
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

/** Flink SQL, writing CSV, since its Parquet needs Hadoop. */
export const flink = {
  async run(args, cwd) {
    const libs = join(await installed(jars), "libs/*");
    const options = ["-Xms6g", "-Xmx6g", "-XX:+UseParallelGC", `-Djava.io.tmpdir=${cwd}`, "-cp", libs];
    const job = ["FlinkJob.java", "flink.sql"].map((name) => join(import.meta.dirname, name));
    return run([join(javaHome(17), "bin/java"), ...options, ...job, ...args], { cwd });
  },
  read: (glob) => `read_csv('${glob}', header = false, delim = ',', quote = '"', all_varchar = true)`,
};
