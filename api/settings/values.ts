// The kinds of value that settings have.
import { z } from "zod";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, Zone } from "../../modules/calendar/mod.ts";

const UNIT_MS: Record<string, number> = { s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };

export const duration = z
  .string()
  .regex(/^(forever|\d+[smhdw])$/, "must be forever, or a number with s, m, h, d or w, such as 30d")
  .transform((text) =>
    text === "forever" ? Infinity : Number.parseInt(text, 10) * (UNIT_MS[text.slice(-1)] ?? 0),
  );

export const timezone = z.string().transform((name, context) => {
  try {
    return new Zone(name).timezone;
  } catch {
    context.addIssue("must be an IANA time zone, such as Asia/Shanghai");
    return z.NEVER;
  }
});

export const mebibytes = (least: number) =>
  z.coerce.number("must be a number of MiB").min(least, `must be at least ${least}`);

export const list = z.string().transform((text) => text.split(",").flatMap((item) => item.trim() || []));

/** The message never quotes the URL, which may hold a password. */
export const url = (protocol: RegExp, example: string) =>
  z.url({ protocol, hostname: /./, error: `must be a URL such as ${example}` });
