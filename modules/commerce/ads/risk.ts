import {
  type Columns,
  type Filter,
  id,
  integer,
  list,
  type Report,
  type Row,
  report,
  z,
} from "../../model/mod.ts";
import { BAD_REVIEW } from "../codes.ts";
import { type Context, status, within } from "./figures.ts";

const WINDOW_DAYS = 7;

interface RiskList {
  readonly name: string;
  readonly description: string;
  readonly cube: string;
  /** The measure that must reach `min`. */
  readonly counted: string;
  readonly min: number;
  readonly filters?: readonly Filter[];
  /** More measures to show, and a last test of them. */
  readonly evidence?: Columns;
  readonly confirms?: (row: Row) => boolean;
}

const LISTS: readonly RiskList[] = [
  {
    name: "refunds",
    description: "Users with many orders refunded",
    cube: "refunds",
    counted: "orders",
    min: 3,
  },
  {
    name: "bad-reviews",
    description: "Users who gave many orders a bad review",
    cube: "comments",
    counted: "orders",
    min: 3,
    filters: [{ member: "comments.appraise", operator: "equals", values: [BAD_REVIEW] }],
  },
  {
    name: "complaints",
    description: "Users who complain often",
    cube: "complaints",
    counted: "count",
    min: 2,
  },
  {
    name: "coupon-abuse",
    description: "Users who claim many coupons and use at most a fifth",
    cube: "coupons",
    counted: "count",
    min: 10,
    evidence: { used: integer() },
    confirms: ({ count, used }) => Number(used) * 5 <= Number(count),
  },
];

async function usersOn(context: Context, riskList: RiskList, min: number): Promise<Row[]> {
  const { cube, counted, filters = [], evidence = {}, confirms = () => true } = riskList;
  const rows = await context.ask(
    within(context, cube, {
      dimensions: [`${cube}.user_id`],
      measures: [counted, ...Object.keys(evidence)].map((measure) => `${cube}.${measure}`),
      filters: [
        ...filters,
        { member: `${cube}.user_id`, operator: "set" },
        { member: `${cube}.${counted}`, operator: "gte", values: [min] },
      ],
    }),
  );
  return rows.map((row) => ({ ...row, count: row[counted] ?? 0 })).filter(confirms);
}

function listReport(riskList: RiskList): Report {
  return report(`risk/${riskList.name}`, {
    description: riskList.description,
    params: {
      status,
      min: z.coerce.number("must be a whole number").int().nonnegative().default(riskList.min),
    },
    days: WINDOW_DAYS,
    columns: { user_id: id(), count: integer(), ...riskList.evidence },
    run: (context) => usersOn(context, riskList, context.params.min),
  });
}

const blacklist = report("risk/blacklist", {
  description: "Users on two or more of the risk lists",
  params: { status },
  days: WINDOW_DAYS,
  columns: { user_id: id(), reasons: list() },
  async run(context) {
    const listed = LISTS.map(async (riskList) => {
      const users = await usersOn(context, riskList, riskList.min);
      return users.map(({ user_id }) => ({ user: String(user_id), reason: riskList.name }));
    });
    return [...Map.groupBy((await Promise.all(listed)).flat(), ({ user }) => user)]
      .filter(([, entries]) => entries.length >= 2)
      .sort(
        ([a, aEntries], [b, bEntries]) =>
          bEntries.length - aEntries.length || a.length - b.length || (a < b ? -1 : 1),
      )
      .map(([user_id, entries]) => ({ user_id, reasons: entries.map(({ reason }) => reason) }));
  },
});

export const riskReports = [...LISTS.map(listReport), blacklist];
