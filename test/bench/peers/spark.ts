import { join } from "node:path";
import { installed } from "../../../infra/stack/cache.ts";
import { javaHome } from "../../../infra/stack/java.ts";
import { fromMaven } from "../../../infra/stack/registries.ts";
import { run } from "../../../infra/stack/run.ts";
import { KAFKA_VERSION } from "../../../infra/stack/servers/kafka.ts";

const VERSION = "4.3.0";

const pyspark = {
  name: `pyspark-${VERSION}`,
  install: (folder) => run(["python3", "-m", "pip", "install", "--target", folder, `pyspark==${VERSION}`]),
};

const connector = {
  name: `spark-kafka-${VERSION}`,
  install: (folder) =>
    fromMaven(
      folder,
      [
        `org.apache.spark:spark-sql-kafka-0-10_2.13:${VERSION}`,
        `org.apache.spark:spark-token-provider-kafka-0-10_2.13:${VERSION}`,
        `org.apache.kafka:kafka-clients:${KAFKA_VERSION}`,
        "org.apache.commons:commons-pool2:2.13.1",
      ],
      { alone: true },
    ),
};

/** Spark Structured Streaming, writing Parquet. */
export const spark = {
  packages: [pyspark, connector],
  async run(args, cwd) {
    const home = await installed(pyspark);
    const places = { PYTHONPATH: home, SPARK_HOME: join(home, "pyspark"), JAVA_HOME: javaHome(17) };
    const libs = { SPARK_DIST_CLASSPATH: join(await installed(connector), "libs/*") };
    const env = { ...process.env, ...places, ...libs, SPARK_LOCAL_IP: "127.0.0.1" };
    return run(["python3", join(import.meta.dirname, "spark.py"), ...args], { cwd, env });
  },
  read: (glob) => `read_parquet('${glob}')`,
};
