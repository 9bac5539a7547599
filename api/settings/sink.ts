import { z } from "zod";
import { mebibytes, url } from "./values.ts";

const USUAL_URLS = { clickhouse: "http://127.0.0.1:8123", elasticsearch: "http://127.0.0.1:9200" };

export const sinkSettings = z
  .object({
    FRESHET_SINK: z
      .enum(["duckdb", "clickhouse", "elasticsearch"], "must be duckdb, clickhouse or elasticsearch")
      .default("duckdb"),
    FRESHET_SINK_URL: url(/^https?$/, USUAL_URLS.clickhouse).optional(),
    FRESHET_PREVIOUS_SINK_URL: url(/^https?$/, USUAL_URLS.clickhouse).optional(),
    FRESHET_SINK_MEMORY_MB: mebibytes(128).default(384),
    FRESHET_INDEX_PERIOD: z.enum(["month", "day"], "must be month or day").default("month"),
  })
  .refine((given) => given.FRESHET_SINK !== "duckdb" || given.FRESHET_SINK_URL === undefined, {
    path: ["FRESHET_SINK_URL"],
    error: "is set, so FRESHET_SINK must be clickhouse or elasticsearch",
  })
  .transform(({ FRESHET_SINK: kind, FRESHET_SINK_URL: address, ...given }) => {
    const embedded = { kind: "duckdb", memoryBytesMax: given.FRESHET_SINK_MEMORY_MB * 2 ** 20 } as const;
    const servers = (url: string) => ({
      clickhouse: { kind: "clickhouse", url } as const,
      elasticsearch: { kind: "elasticsearch", url, period: given.FRESHET_INDEX_PERIOD } as const,
    });
    const previous = given.FRESHET_PREVIOUS_SINK_URL;
    return {
      sink: kind === "duckdb" ? embedded : servers(address ?? USUAL_URLS[kind])[kind],
      /** Where tables may be that are still to be moved. Those tables say which kind they are. */
      previousSinks: [embedded, ...(previous === undefined ? [] : Object.values(servers(previous)))],
    };
  });
