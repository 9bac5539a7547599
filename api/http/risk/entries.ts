import { Hono } from "hono";
import { z } from "zod";
import { HOUR_MS } from "../../../modules/calendar/mod.ts";
import { spanOf } from "../../../modules/query/mod.ts";
import type { HandList } from "../../../modules/risk/mod.ts";
import { endpoint } from "../endpoint.ts";
import { ApiError } from "../errors.ts";
import {
  bodyIn,
  type Desk,
  entrySchema,
  limited,
  parametersIn,
  reason,
  removal,
  replyOf,
  showEntry,
  signatureOf,
  subjectIn,
} from "./desk.ts";

const request = z.strictObject({
  reason,
  expires_at: z
    .union([z.string(), z.number()], "must be a time, a date or epoch milliseconds")
    .nullish()
    .describe("A time, epoch milliseconds, or a date, which includes that day"),
});

/** The routes of one of the two lists that are kept by hand. */
export function entryRoutes(desk: Desk, list: HandList): Hono {
  const { risk, rulings } = desk;
  const entry = entrySchema(risk);
  const [path, done] = [`/${list}/:${risk.subject}`, list === "cleared" ? "cleared" : "blacklisted"];

  return new Hono()
    .get(
      `/${list}`,
      endpoint({
        scope: "risk",
        summary: `List those ${done} by hand, the latest first`,
        reply: replyOf(z.array(entry)),
      }),
      async (context) => {
        const entries = [...(await rulings.entries(list))].sort(([, a], [, b]) => b.atMs - a.atMs);
        return context.json({ data: entries.map((own) => showEntry(desk, ...own)), meta: {} });
      },
    )
    .put(
      path,
      endpoint({
        scope: "risk",
        summary: `Mark one as ${done} by hand`,
        body: request,
        reply: replyOf(entry),
      }),
      limited,
      async (context) => {
        const subject = subjectIn(context, desk);
        const { reason, expires_at = null } = await bodyIn(context, request);
        const expiresMs = expires_at === null ? null : expiryOf(expires_at, desk);
        const signature = signatureOf(context, desk, reason);
        await rulings.enter(list, subject, expiresMs, signature);
        const isOverruled = list === "blacklist" && (await rulings.entry("cleared", subject)) !== null;
        const warnings = isOverruled
          ? [`${subject} is also cleared by hand, which wins until that entry ends or is deleted`]
          : [];
        return context.json({
          data: showEntry(desk, subject, { ...signature, expiresMs }),
          meta: { warnings },
        });
      },
    )
    .delete(
      path,
      endpoint({
        scope: "risk",
        summary: `Stop one being ${done} by hand`,
        query: removal,
        reply: replyOf(z.object({ [risk.subject]: z.string(), deleted: z.boolean() })),
      }),
      async (context) => {
        const subject = subjectIn(context, desk);
        const signature = signatureOf(context, desk, parametersIn(context, removal).reason);
        const deleted = await rulings.strike(list, subject, signature);
        return context.json({ data: { [risk.subject]: subject, deleted }, meta: {} });
      },
    );
}

function expiryOf(given: string | number, { zone, now }: Desk): number {
  const span = spanOf(given, zone);
  const expiresMs = span && (span.toMs - span.fromMs > HOUR_MS ? span.toMs : span.fromMs);
  if (expiresMs !== null && expiresMs > now()) return expiresMs;
  const problem =
    expiresMs === null
      ? "is not like 2030-01-31, 2030-01-31T12:00:00 or epoch milliseconds"
      : `has passed: it is ${zone.format(expiresMs)}`;
  throw new ApiError(400, "invalid_parameter", `expires_at ${problem}`);
}
