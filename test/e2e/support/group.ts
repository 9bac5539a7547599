import { freshNamespace, service } from "./services.ts";

/** The settings of a new group's processes, but for their data folders. */
export async function groupSettings(more = {}) {
  const sink = more.FRESHET_SINK ?? "clickhouse";
  const [kafka, redis, tables, control] = await Promise.all(["kafka", "redis", sink, "mariadb"].map(service));
  const namespace = more.FRESHET_NAMESPACE ?? freshNamespace();
  return {
    FRESHET_NAMESPACE: namespace,
    FRESHET_KAFKA_BROKERS: kafka.url,
    FRESHET_KAFKA_TOPICS: `applog=${namespace}.applog,cdc=${namespace}.cdc`,
    FRESHET_REDIS_URL: redis.url,
    FRESHET_SINK: sink,
    FRESHET_SINK_URL: tables.url,
    FRESHET_CONTROL_URL: `${control.url}/gmall`,
    ...more,
  };
}
