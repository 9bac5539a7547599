import { join } from "node:path";
import { installed } from "../../../infra/stack/cache.ts";
import { javaHome } from "../../../infra/stack/java.ts";
import { run } from "../../../infra/stack/run.ts";

const VERSION = "4.3.0";

const pyspark = {
  name: `pyspark-${VERSION}`,
  install: (folder) => run(["python3", "-m", "pip", "install", "--target", folder, `pyspark==${VERSION}`]),
};

/** Spark Structured Streaming, writing Parquet. */
export const spark = {
  async run(args, cwd) {
    const home = await installed(pyspark);
    const places = { PYTHONPATH: home, SPARK_HOME: join(home, "pyspark"), JAVA_HOME: javaHome(17) };
    const env = { ...process.env, ...places, SPARK_LOCAL_IP: "127.0.0.1" };
    return run(["python3", join(import.meta.dirname, "spark.py"), ...args], { cwd, env });
  },
  read: (glob) => `read_parquet('${glob}')`,
};
