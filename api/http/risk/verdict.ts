import { Hono } from "hono";
import { z } from "zod";
import { readReportRequest } from "../../../modules/query/mod.ts";
import { Verdicts } from "../../../modules/risk/mod.ts";
import type { ExtensionParts } from "../../wiring/extension.ts";
import { endpoint } from "../endpoint.ts";
import { freshnessNow, setFreshnessHeaders } from "../freshness.ts";
import { queryParameters } from "../query-text.ts";
import { ANSWERS } from "../reply.ts";
import { type Desk, entrySchema, showEntry, subjectIn } from "./desk.ts";
import { showRule, thresholds } from "./rules.ts";

const evidenceSchema = z.looseObject({
  list: z.string(),
  on_list: z.boolean(),
  count: z.number(),
  ...thresholds.shape,
  from: z.string(),
  to: z.string(),
  query: z.looseObject({}).describe("For POST /v1/query: the newest of the rows that were counted"),
});

export function verdictRoutes(desk: Desk, { warehouse, extensions }: ExtensionParts): Hono {
  const { risk, rulings, zone, now } = desk;
  const verdicts = new Verdicts(risk, rulings, warehouse);
  const entry = entrySchema(risk).nullable();
  const verdictSchema = z.object({
    [risk.subject]: z.string(),
    blacklisted: z.boolean(),
    reasons: z.array(z.string()),
    listed: entry,
    cleared: entry,
    evidence: z.array(evidenceSchema),
  });

  return new Hono().get(
    `/users/:${risk.subject}`,
    endpoint({
      scope: "risk",
      summary: "Give one verdict, with its evidence",
      query: queryParameters.pick({ date: true, from: true, to: true }),
      reply: ANSWERS.reply.extend({ data: verdictSchema }),
    }),
    async (context) => {
      const subject = subjectIn(context, desk);
      const { periodOf } = readReportRequest(
        { params: { ...risk.ignoredParams, format: z.literal("json").optional() } },
        context.req.query(),
        zone,
        now(),
      );
      const freshness = freshnessNow(warehouse, extensions)(verdicts.origins);
      const { isBlacklisted, reasons, listed, cleared, evidence } = await verdicts.on(subject, periodOf);
      const data = {
        [risk.subject]: subject,
        blacklisted: isBlacklisted,
        reasons,
        listed: listed && showEntry(desk, subject, listed),
        cleared: cleared && showEntry(desk, subject, cleared),
        evidence: evidence.map(({ list, isOn, figures, rule, period, details }) => ({
          list: list.name,
          on_list: isOn,
          ...figures,
          ...showRule(rule),
          from: zone.format(period.fromMs),
          to: zone.format(period.toMs - 1),
          query: details,
        })),
      };
      setFreshnessHeaders(context, freshness);
      return context.json({ data, meta: { timezone: zone.timezone, ...freshness } });
    },
  );
}
