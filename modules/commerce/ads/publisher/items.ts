import { bareReport, type Query, type ReportContext, type Row, z } from "../../../model/mod.ts";
import { wallClock, yuan } from "./units.ts";

const PAGE_SIZE_MAX = 10_000;
const GENDERS: Record<string, string> = { M: "男", F: "女" };
const AGE_BANDS = { "<20": "20岁以下", "20-29": "20到29岁", "30+": "30岁以上" };

const itemName = z.string("must be the words to search for");
const page = z.coerce.number("must be a whole number from 1").int().positive();

/** Asks about the day's lines whose name matches. */
function askLines(
  { ask, period, params }: ReportContext<{ itemName: string }>,
  query: Query,
): Promise<Row[]> {
  return ask({
    ...query,
    timeDimensions: [{ dimension: "order_lines.time", dateRange: period.dateRange }],
    filters: [{ member: "order_lines.sku_name", operator: "match", values: [params.itemName] }],
  });
}

const statsByItem = bareReport("statsByItem", {
  description: "The amount of a day's lines that match a search, by their buyers' gender or age",
  params: { itemName, t: z.enum(["gender", "age"]) },
  reply: z.array(z.object({ name: z.string(), value: z.number() })),
  async run(context) {
    const isByAge = context.params.t === "age";
    const rows = await askLines(context, {
      measures: ["order_lines.count", "order_lines.amount"],
      dimensions: [isByAge ? "order_lines.age_band" : "order_lines.gender"],
    });
    if (isByAge && rows.length > 0) {
      const amountOf = (band: string): number => yuan(rows.find(({ age_band }) => age_band === band)?.amount);
      return Object.entries(AGE_BANDS).map(([band, name]) => ({ name, value: amountOf(band) }));
    }
    return rows.flatMap(({ gender, amount }) => {
      const name = GENDERS[String(gender)];
      return typeof name === "string" ? { name, value: yuan(amount) } : [];
    });
  },
});

const DETAIL = ["line_id", "time", "order_price", "province", "sku_name", "order_amount", "age", "gender"];
const [text, number] = [z.string().nullable(), z.number().nullable()];

const detailByItem = bareReport("detailByItem", {
  description: "A page of a day's lines that match a search, the newest first. sku_name is HTML",
  params: { itemName, pageNo: page.max(1e9).default(1), pageSize: page.max(PAGE_SIZE_MAX).default(20) },
  reply: z.object({
    total: z.number(),
    detail: z.array(
      z.object({
        create_time: z.string(),
        order_price: number,
        province_name: text,
        sku_name: z.string(),
        sku_num: number,
        total_amount: number,
        user_age: number,
        user_gender: text,
      }),
    ),
  }),
  async run(context) {
    const { itemName, pageNo, pageSize } = context.params;
    const [[all], lines] = await Promise.all([
      askLines(context, { measures: ["order_lines.count"] }),
      askLines(context, {
        dimensions: DETAIL.map((name) => `order_lines.${name}`),
        measures: ["order_lines.quantity"],
        ungrouped: true,
        order: { "order_lines.time": "desc" },
        limit: pageSize,
        offset: (pageNo - 1) * pageSize,
      }),
    ]);
    const highlight = context.highlighter(itemName);
    const detail = lines.map((line) => ({
      create_time: wallClock(context, line.time),
      order_price: line.order_price === null ? null : yuan(line.order_price),
      province_name: line.province as string | null,
      sku_name: highlight(String(line.sku_name)),
      sku_num: Number(line.quantity),
      total_amount: line.order_amount === null ? null : yuan(line.order_amount),
      user_age: line.age as number | null,
      user_gender: line.gender as string | null,
    }));
    return { total: Number(all?.count), detail };
  },
});

export const itemReports = [statsByItem, detailByItem];
