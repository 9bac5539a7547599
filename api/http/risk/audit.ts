import { Hono } from "hono";
import { z } from "zod";
import type { RiskRule } from "../../../modules/model/mod.ts";
import { type Entry, HAND_LISTS } from "../../../modules/risk/mod.ts";
import { endpoint } from "../endpoint.ts";
import { type Desk, parametersIn, replyOf } from "./desk.ts";
import { showRule, thresholds } from "./rules.ts";

const LINES_MAX = 10_000;

const whole = z.coerce.number("must be a whole number").int().nonnegative();
const line = z.object({
  id: z.int(),
  at: z.string(),
  by: z.string(),
  action: z.enum(["put", "delete"]),
  kind: z.enum([...HAND_LISTS, "rules"]),
  target: z.string().describe("The subject, or for a rule its list"),
  reason: z.string().nullable(),
  value: z.union([thresholds, z.object({ expires_at: z.string().nullable() })]).nullable(),
});

export function auditRoutes({ risk, rulings, zone }: Desk): Hono {
  const query = z.strictObject({
    limit: whole.max(LINES_MAX).default(100),
    before: whole.optional().describe("The last id of the page before"),
    ...({ [risk.subject]: z.string().optional() } as object),
  });
  const showExpiry = ({ expiresMs }: Entry): object => ({ expires_at: expiresMs && zone.format(expiresMs) });
  const summary = "List the changes made to rules and entries, the latest first";

  return new Hono().get(
    "/audit",
    endpoint({ scope: "risk", summary, query, reply: replyOf(z.array(line)) }),
    async (context) => {
      const { limit, before } = parametersIn(context, query);
      const lines = await rulings.audit({
        limit,
        beforeId: before,
        name: context.req.query(risk.subject) || undefined,
      });
      const data = lines.map(({ id, atMs, by, kind, name, reason, value }) => ({
        id,
        at: zone.format(atMs),
        by,
        action: value ? "put" : "delete",
        kind,
        target: name,
        reason,
        value: value && (kind === "rules" ? showRule(value as RiskRule) : showExpiry(value as Entry)),
      }));
      return context.json({ data, meta: {} });
    },
  );
}
