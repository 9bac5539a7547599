import { label, type Row, report, z } from "../../model/mod.ts";
import { type Context, figureColumns, figuresBy, status, zeroes } from "./figures.ts";
import { namesOf } from "./name-cubes.ts";

const FIGURES = ["visits", "visitors", "orders", "amount", "payments", "paid_amount"] as const;

const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);

export const regions = report("regions", {
  description: "Each province's or region's figures, by amount. What has no known place is in a row of nulls",
  params: { status, by: z.enum(["province", "region"]).default("province") },
  columns: ({ by }) => ({
    ...(by === "province" && { province: label(), iso_code: label() }),
    region: label(),
    ...figureColumns(FIGURES),
  }),
  async run(context) {
    const rows = await (context.params.by === "province" ? byProvince(context) : byRegion(context));
    const name = (row: Row): string => String(row.province ?? row.region ?? "\uffff");
    return rows.sort((a, b) => Number(b.amount) - Number(a.amount) || compare(name(a), name(b)));
  },
});

async function byRegion(context: Context): Promise<Row[]> {
  return Array.from(await figuresBy(context, FIGURES, "region"), ([region, figures]) => ({
    region,
    ...figures,
  }));
}

async function byProvince(context: Context): Promise<Row[]> {
  const [figuresById, provinces] = await Promise.all([
    figuresBy(context, FIGURES, "province_id"),
    context.ask({
      dimensions: ["provinces.id", "provinces.name", "provinces.iso_code", "provinces.region_id"],
    }),
  ]);
  const regionNames = await namesOf(
    context,
    "regions",
    provinces.flatMap(({ region_id }) => region_id ?? []),
  );
  const rows = new Map<Row | undefined, Row>();
  // Provinces of one name and amount stay in this order, whichever cube answered first.
  for (const [id, figures] of [...figuresById].sort(([a], [b]) => compare(`${a}`, `${b}`))) {
    const place = provinces.find((province) => province.id === id);
    const row = rows.getOrInsert(place, {
      province: place?.name ?? null,
      iso_code: place?.iso_code ?? null,
      region: regionNames.get(place?.region_id) ?? null,
      ...zeroes(FIGURES),
    });
    // Only orders and payments can name an unknown province, so no distinct count is ever added up.
    for (const figure of FIGURES)
      row[figure] =
        row[figure] === 0 ? (figures[figure] ?? 0) : Number(row[figure]) + Number(figures[figure]);
  }
  return [...rows.values()];
}
