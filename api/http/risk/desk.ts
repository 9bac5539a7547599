// What the routes of risk control share.
import type { Context } from "hono";
import { z } from "zod";
import type { Zone } from "../../../modules/calendar/mod.ts";
import type { Signature } from "../../../modules/control/mod.ts";
import type { Risk } from "../../../modules/model/mod.ts";
import { parseWith } from "../../../modules/query/mod.ts";
import type { Entry, Rulings } from "../../../modules/risk/mod.ts";
import { ApiError } from "../errors.ts";
import { limitedTo } from "../requests.ts";

export interface Desk {
  readonly risk: Risk;
  readonly rulings: Rulings;
  readonly zone: Zone;
  readonly now: () => number;
}

export const limited = limitedTo(2 ** 16, "A body");

export const reason = z.string("must be a text that says why").trim().min(1, "must say why").max(1000);
export const removal = z.strictObject({ reason: reason.optional() });

export const replyOf = (data: z.ZodType): z.ZodType => z.object({ data, meta: z.looseObject({}) });

export const entrySchema = ({ subject }: Risk): z.ZodType =>
  z.object({
    [subject]: z.string(),
    reason: z.string(),
    expires_at: z.string().nullable(),
    by: z.string(),
    at: z.string(),
  });

export function showEntry(
  { risk, zone }: Desk,
  subject: string,
  { reason, expiresMs, by, atMs }: Entry,
): object {
  const expires_at = expiresMs === null ? null : zone.format(expiresMs);
  return { [risk.subject]: subject, reason, expires_at, by, at: zone.format(atMs) };
}

/** The admin token, and a caller on this machine who needs none, have no name of their own. */
export function signatureOf(context: Context, { now }: Desk, reason: string | undefined): Signature {
  return { atMs: now(), by: context.get("caller").name ?? "(owner)", reason: reason?.toWellFormed() ?? null };
}

export function subjectIn({ req }: Context, { risk }: Desk): string {
  const schema = z.object({ [risk.subject]: z.string().max(512) });
  return parseWith(schema, req.param(), "invalid_parameter", [])[risk.subject] as string;
}

export const parametersIn = <S extends z.ZodObject>({ req }: Context, schema: S): z.output<S> =>
  read(schema, Object.fromEntries(Object.entries(req.query()).filter(([, value]) => value !== "")));

export async function bodyIn<S extends z.ZodObject>({ req }: Context, schema: S): Promise<z.output<S>> {
  const json: unknown = await req.json().catch((error) => {
    if (!(error instanceof SyntaxError)) throw error;
  });
  if (json !== undefined) return read(schema, json);
  throw new ApiError(
    400,
    "invalid_body",
    `The body must be JSON, with ${Object.keys(schema.shape).join(", ")}`,
  );
}

const read = <S extends z.ZodObject>(schema: S, given: unknown): z.output<S> =>
  parseWith(schema, given, "invalid_parameter", Object.keys(schema.shape)) as z.output<S>;
