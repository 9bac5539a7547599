import { type Context, Hono } from "hono";
import { z } from "zod";
import type { RiskList, RiskRule } from "../../../modules/model/mod.ts";
import { suggest } from "../../../modules/query/mod.ts";
import { endpoint } from "../endpoint.ts";
import { ApiError } from "../errors.ts";
import { bodyIn, type Desk, limited, parametersIn, removal, replyOf, signatureOf } from "./desk.ts";

const WINDOW_DAYS_MAX = 3660;

export const thresholds = z.object({
  min: z.int("must be a whole number from 1").positive(),
  window_days: z.int(`must be a whole number from 1 to ${WINDOW_DAYS_MAX}`).positive().max(WINDOW_DAYS_MAX),
});
const change = z
  .strictObject({ ...thresholds.partial().shape, ...removal.shape })
  .refine(({ min, window_days }) => (min ?? window_days) !== undefined, "give min, window_days or both");
const described = z.object({
  list: z.string(),
  description: z.string(),
  subject: z.string(),
  ...thresholds.shape,
  default: thresholds,
});

export const showRule = ({ min, windowDays }: RiskRule): object => ({ min, window_days: windowDays });

export function ruleRoutes(desk: Desk): Hono {
  const { risk, rulings } = desk;
  const listIn = ({ req }: Context): RiskList => {
    const name = req.param("list") ?? "";
    const list = risk.lists.find((known) => known.name === name);
    if (list) return list;
    const names = risk.lists.map((known) => known.name);
    throw new ApiError(404, "unknown_list", `There is no risk list ${name}. ${suggest(name, names)}`);
  };
  const describe = async (list: RiskList): Promise<object> => ({
    list: list.name,
    description: list.description,
    subject: list.subject,
    ...showRule((await rulings.rules())(list)),
    default: showRule(list.rule),
  });
  const shown = async (context: Context): Promise<Response> =>
    context.json({ data: await describe(listIn(context)), meta: {} });
  const one = { scope: "risk", reply: replyOf(described) } as const;

  return new Hono()
    .get(
      "/rules",
      endpoint({
        scope: "risk",
        summary: "List the risk lists with their rules",
        reply: replyOf(z.array(described)),
      }),
      async (context) => context.json({ data: await Promise.all(risk.lists.map(describe)), meta: {} }),
    )
    .get("/rules/:list", endpoint({ ...one, summary: "Show a list's rule" }), shown)
    .put(
      "/rules/:list",
      endpoint({ ...one, summary: "Change a list's rule, keeping what is left out", body: change }),
      limited,
      async (context) => {
        const list = listIn(context);
        const { min, window_days, reason } = await bodyIn(context, change);
        await rulings.setRule(list, { min, windowDays: window_days }, signatureOf(context, desk, reason));
        return shown(context);
      },
    )
    .delete(
      "/rules/:list",
      endpoint({ ...one, summary: "Go back to the model's rule", query: removal }),
      async (context) => {
        const { reason } = parametersIn(context, removal);
        await rulings.setRule(listIn(context), null, signatureOf(context, desk, reason));
        return shown(context);
      },
    );
}
