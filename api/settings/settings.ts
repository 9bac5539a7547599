import { z } from "zod";
import { SetupError } from "../errors.ts";
import { OPENABLE } from "../http/endpoint.ts";
import { kafkaSettings } from "./kafka.ts";
import { mysqlAddress, mysqlSettings } from "./mysql.ts";
import { sinkSettings } from "./sink.ts";
import { tailSettings } from "./tail.ts";
import { duration, list, mebibytes, timezone, url } from "./values.ts";

const SHARDS_RULE = "must be a whole number from 1 to 256";

const environment = z.object({
  FRESHET_HOST: z.string().default("127.0.0.1"),
  FRESHET_PORT: z.coerce.number("must be a port number").int().min(0).max(65_535).default(4700),
  FRESHET_ADMIN_TOKEN: z.string().optional(),
  FRESHET_OPEN: list.pipe(z.array(z.enum(OPENABLE, `must list any of ${OPENABLE.join(", ")}`))).default([]),
  FRESHET_DATA_DIR: z.string().default("./data"),
  FRESHET_LOG_RETENTION: duration.default(Infinity),
  FRESHET_MODEL: z.string().optional(),
  FRESHET_REBUILD: z.enum(["auto", "manual"], "must be auto or manual").default("auto"),
  FRESHET_TIMEZONE: timezone.optional(),
  FRESHET_DATABASES: list.default([]),
  FRESHET_STATE_CACHE_MB: mebibytes(0).max(4096, "must be at most 4096").default(256),
  FRESHET_LOG_LEVEL: z.enum(["debug", "info", "warn", "error", "silent"]).default("info"),
  FRESHET_NAMESPACE: z
    .string()
    .regex(/^[a-z0-9][a-z0-9_-]{0,47}$/, "must be up to 48 lower-case letters, digits, _ and -")
    .default("freshet"),
  FRESHET_REDIS_URL: url(/^rediss?$/, "redis://127.0.0.1:6379").optional(),
  FRESHET_CONTROL_URL: z
    .string()
    .transform((text) => (text === "none" ? null : text))
    .pipe(mysqlAddress.nullable())
    .optional(),
  FRESHET_SHARDS: z.coerce
    .number(SHARDS_RULE)
    .int(SHARDS_RULE)
    .min(1, SHARDS_RULE)
    .max(256, SHARDS_RULE)
    .default(12),
});

const general = environment.transform((given) => ({
  host: given.FRESHET_HOST,
  port: given.FRESHET_PORT,
  adminToken: given.FRESHET_ADMIN_TOKEN,
  open: given.FRESHET_OPEN,
  dataDir: given.FRESHET_DATA_DIR,
  logRetentionMs: given.FRESHET_LOG_RETENTION,
  modelPath: given.FRESHET_MODEL,
  rebuildsItself: given.FRESHET_REBUILD === "auto",
  timezone: given.FRESHET_TIMEZONE,
  databases: given.FRESHET_DATABASES,
  stateCacheBytes: given.FRESHET_STATE_CACHE_MB * 2 ** 20,
  namespace: given.FRESHET_NAMESPACE,
  redisUrl: given.FRESHET_REDIS_URL,
  controlUrl: given.FRESHET_CONTROL_URL ?? undefined,
  /** A data folder that has used a shared database is to go on without it. */
  leavesControl: given.FRESHET_CONTROL_URL === null,
  shards: given.FRESHET_SHARDS,
  logLevel: given.FRESHET_LOG_LEVEL,
}));

/** Each part reads its own variables out of them all. */
const settings = z
  .object({ general, sinks: sinkSettings, kafka: kafkaSettings, mysql: mysqlSettings, tail: tailSettings })
  .transform(({ general, sinks, ...parts }) => ({ ...general, ...sinks, ...parts }));

export type Settings = z.output<typeof settings>;

export function readSettings(variables: Record<string, string | undefined>): Settings {
  const given = Object.entries(variables).flatMap(([name, value]) =>
    value?.trim() ? [[name, value.trim()]] : [],
  );
  const all = Object.fromEntries(given);
  const parts = Object.keys(settings.in.shape).map((part) => [part, all]);
  const { data, error } = settings.safeParse(Object.fromEntries(parts));
  if (error)
    throw new SetupError(error.issues.map(({ path, message }) => `${String(path[1])} ${message}`).join("\n"));
  return data;
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}
