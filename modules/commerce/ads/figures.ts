import {
  type Columns,
  type Filter,
  integer,
  money,
  type Query,
  type ReportContext,
  type Row,
  type Value,
  z,
} from "../../model/mod.ts";
import { PAID_STATUSES } from "../codes.ts";

/** `paid`, or a list of codes. It narrows the figures that come from orders and their lines. */
export const status = z
  .string()
  .regex(/^(paid|\d+)(, ?(paid|\d+))*$/, "must be paid, or codes such as 1001,1003")
  .transform((list) => list.split(/, ?/).flatMap((code) => (code === "paid" ? PAID_STATUSES : code)))
  .optional();

export type Context = ReportContext<{ readonly status?: readonly string[] | undefined }>;

/** What the reports call things, and the measure that each is. */
const FIGURES = {
  visitors: "visitors.devices",
  page_views: "page_views.count",
  visits: "page_views.count",
  carts: "carts.count",
  orders: "orders.count",
  amount: "order_lines.amount",
  payments: "payments.count",
  paid_amount: "payments.amount",
  refunds: "refunds.count",
  refund_amount: "refunds.amount",
  comments: "comments.count",
} as const;

export type Figure = keyof typeof FIGURES;

export function figureColumns(figures: readonly Figure[]): Columns {
  return Object.fromEntries(
    figures.map((figure) => [figure, figure.endsWith("amount") ? money() : integer()]),
  );
}

/** Keeps a query of one cube to the report's period and order statuses. */
export function within({ period, params }: Context, cube: string, query: Query): Query {
  const filters: Filter[] = [{ member: `${cube}.time`, operator: "inDateRange", values: period.dateRange }];
  if (params.status && (cube === "orders" || cube === "order_lines")) {
    filters.push({ member: `${cube}.order_status`, operator: "equals", values: params.status });
  }
  return { ...query, filters: [...filters, ...(query.filters ?? [])] };
}

export function zeroes(figures: readonly Figure[]): Row {
  return Object.fromEntries(figures.map((figure) => [figure, 0]));
}

/** Within a day each device has one row, and rows are far quicker to count than different devices. */
function measuresFor({ period, calendar }: Context, dimension?: string): Record<Figure, string> {
  const isDaily =
    dimension === "time.hour" || calendar.dayOf(period.fromMs) === calendar.dayOf(period.toMs - 1);
  return isDaily ? { ...FIGURES, visitors: "visitors.count" } : FIGURES;
}

/** Asks each cube for its figures, and joins the answers on a dimension that they share, or on null. */
export async function figuresBy(
  context: Context,
  figures: readonly Figure[],
  dimension?: string,
): Promise<Map<Value, Row>> {
  const joined = new Map<Value, Row>();
  const measures = measuresFor(context, dimension);
  const byCube = Map.groupBy(figures, (figure) => measures[figure].replace(/\..*/, ""));
  const asks = Array.from(byCube, async ([cube, own]) => {
    const query = {
      measures: own.map((figure) => measures[figure]),
      dimensions: dimension ? [`${cube}.${dimension}`] : [],
    };
    for (const answer of await context.ask(within(context, cube, query))) {
      const row = joined.getOrInsert(answer[dimension ?? ""] ?? null, zeroes(figures));
      for (const figure of own) row[figure] = answer[measures[figure].slice(cube.length + 1)] ?? 0;
    }
  });
  await Promise.all(asks);
  return joined;
}
