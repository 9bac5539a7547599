import { z } from "zod";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, Zone } from "../modules/calendar/mod.ts";
import { SetupError } from "./errors.ts";

const UNIT_MS: Record<string, number> = { s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };

const duration = z
  .string()
  .regex(/^(forever|\d+[smhdw])$/, "must be forever, or a number with s, m, h, d or w, such as 30d")
  .transform((text) =>
    text === "forever" ? Infinity : Number.parseInt(text, 10) * (UNIT_MS[text.slice(-1)] ?? 0),
  );

const timezone = z.string().transform((name, context) => {
  try {
    return new Zone(name).timezone;
  } catch {
    context.addIssue("must be an IANA time zone, such as Asia/Shanghai");
    return z.NEVER;
  }
});

const mebibytes = (least: number) =>
  z.coerce.number("must be a number of MiB").min(least, `must be at least ${least}`);

const list = z.string().transform((text) => text.split(",").flatMap((item) => item.trim() || []));

/** Silently running on the embedded parts instead would leave data where nobody expects it. */
const unsupported = z
  .never("is not supported by this version, which runs on its embedded parts only")
  .optional();

const environment = z.object({
  FRESHET_HOST: z.string().default("127.0.0.1"),
  FRESHET_PORT: z.coerce.number("must be a port number").int().min(0).max(65_535).default(4700),
  FRESHET_ADMIN_TOKEN: z.string().optional(),
  FRESHET_DATA_DIR: z.string().default("./data"),
  FRESHET_LOG_RETENTION: duration.default(Infinity),
  FRESHET_MODEL: z.string().optional(),
  FRESHET_TIMEZONE: timezone.optional(),
  FRESHET_DATABASES: list.default([]),
  FRESHET_STATE_CACHE_MB: mebibytes(0).default(160),
  FRESHET_SINK_MEMORY_MB: mebibytes(128).default(384),
  FRESHET_LOG_LEVEL: z.enum(["debug", "info", "warn", "error", "silent"]).default("info"),
  FRESHET_SINK: z.literal("duckdb", "must be duckdb in this version").optional(),
  FRESHET_REDIS_URL: unsupported,
  FRESHET_KAFKA_BROKERS: unsupported,
  FRESHET_MYSQL_URL: unsupported,
  FRESHET_TAIL: unsupported,
  FRESHET_CONTROL_URL: unsupported,
});

const settings = environment.transform((given) => ({
  host: given.FRESHET_HOST,
  port: given.FRESHET_PORT,
  adminToken: given.FRESHET_ADMIN_TOKEN,
  dataDir: given.FRESHET_DATA_DIR,
  logRetentionMs: given.FRESHET_LOG_RETENTION,
  modelPath: given.FRESHET_MODEL,
  timezone: given.FRESHET_TIMEZONE,
  databases: given.FRESHET_DATABASES,
  stateCacheBytes: given.FRESHET_STATE_CACHE_MB * 2 ** 20,
  sinkMemoryBytes: given.FRESHET_SINK_MEMORY_MB * 2 ** 20,
  logLevel: given.FRESHET_LOG_LEVEL,
}));

export type Settings = z.output<typeof settings>;

export function readSettings(variables: Record<string, string | undefined>): Settings {
  const given = Object.entries(variables).flatMap(([name, value]) =>
    value?.trim() ? [[name, value.trim()]] : [],
  );
  const { data, error } = settings.safeParse(Object.fromEntries(given));
  if (error)
    throw new SetupError(error.issues.map(({ path, message }) => `${path.join()} ${message}`).join("\n"));
  return data;
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}
