import { id, integer, label, money, type Report, type Row, report, z } from "../../model/mod.ts";
import { type Context, status, within } from "./figures.ts";
import { namesOf } from "./name-cubes.ts";

const TOP = 20;
const SALES = ["amount", "quantity", "orders"] as const;
const salesParams = { status, by: z.enum(SALES).default("amount") };
const salesColumns = {
  rank: integer(),
  id: id(),
  name: label(),
  amount: money(),
  quantity: integer(),
  orders: integer(),
};

interface Ranking {
  readonly cube: string;
  readonly dimension: string;
  readonly measures: readonly string[];
  readonly by: string;
  /** The cube that has today's name of each id. */
  readonly names: string;
}

/** Grouped by id, so a rename never splits a row. Ties go by id. */
async function rank(context: Context, { cube, dimension, measures, by, names }: Ranking): Promise<Row[]> {
  const member = `${cube}.${dimension}`;
  const rows = await context.ask(
    within(context, cube, {
      dimensions: [member],
      measures: measures.map((measure) => `${cube}.${measure}`),
      filters: [{ member, operator: "set" }],
      order: { [`${cube}.${by}`]: "desc", [member]: "asc" },
      limit: context.limit,
    }),
  );
  const ids = rows.map((row) => row[dimension] ?? null);
  const nameOf = await namesOf(context, names, ids);
  return rows.map((row, at) => ({
    ...row,
    rank: at + 1,
    id: ids[at] ?? null,
    name: nameOf.get(ids[at]) ?? null,
  }));
}

function topSellers(names: string, dimension: string, what: string): Report {
  return report(`top/${names}`, {
    description: `The ${what} that sold most`,
    params: salesParams,
    limit: TOP,
    columns: salesColumns,
    run: (context) =>
      rank(context, { cube: "order_lines", dimension, measures: SALES, by: context.params.by, names }),
  });
}

const topCategories = report("top/categories", {
  description: "The categories that sold most",
  params: { ...salesParams, level: z.enum(["1", "2", "3"]).default("3") },
  limit: TOP,
  columns: salesColumns,
  run(context) {
    const { by, level } = context.params;
    return rank(context, {
      cube: "order_lines",
      dimension: `category${level}_id`,
      measures: SALES,
      by,
      names: `categories${level}`,
    });
  },
});

const topCoupons = report("top/coupons", {
  description: "The coupons claimed most",
  params: { status },
  limit: TOP,
  columns: { rank: integer(), id: id(), name: label(), claimed: integer(), used: integer() },
  async run(context) {
    const ranking = {
      cube: "coupons",
      dimension: "coupon_id",
      measures: ["count", "used"],
      by: "count",
      names: "coupon_offers",
    };
    return (await rank(context, ranking)).map((row) => ({ ...row, claimed: row.count ?? 0 }));
  },
});

export const rankings = [
  topSellers("skus", "sku_id", "SKUs"),
  topSellers("spus", "spu_id", "products"),
  topSellers("brands", "brand_id", "brands"),
  topCategories,
  topCoupons,
];
