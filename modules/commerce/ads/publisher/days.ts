import { bareReport, type ReportContext, type Row, z } from "../../../model/mod.ts";
import { wallClock, yuan } from "./units.ts";

const SERIES = {
  dau: { name: "新增日活", cube: "visitors", measure: "devices", where: [] },
  new_mid: {
    name: "新增设备",
    cube: "visitors",
    measure: "devices",
    where: [{ member: "visitors.is_new", operator: "equals", values: [true] }],
  },
  order_amount: { name: "新增交易额", cube: "order_lines", measure: "amount", where: [] },
} as const;
type SeriesId = keyof typeof SERIES;
const SERIES_IDS = Object.keys(SERIES) as SeriesId[];

const byHour = z.record(z.string(), z.number());

interface Series {
  readonly total: number;
  /** Of the hours that have rows, from "00" to "23". */
  readonly hours: Record<string, number>;
}

async function series(context: ReportContext<unknown>, id: SeriesId, daysBack = 0): Promise<Series> {
  const { cube, measure, where } = SERIES[id];
  const { calendar, period } = context;
  const day = calendar.dayOf(period.fromMs) - daysBack;
  const values = [calendar.startOf(day), calendar.startOf(day + 1) - 1];
  const rows = await context.ask({
    measures: [`${cube}.${measure}`],
    dimensions: [`${cube}.time.hour`],
    filters: [...where, { member: `${cube}.time`, operator: "inDateRange", values }],
  });
  const total = (some: Row[]): number =>
    (measure === "amount" ? yuan : Number)(some.reduce((sum, row) => sum + Number(row[measure]), 0));
  const hours = Map.groupBy(rows, (row) => wallClock(context, row["time.hour"]).slice(11, 13));
  return {
    total: total(rows),
    hours: Object.fromEntries(Array.from(hours, ([hour, own]) => [hour, total(own)])),
  };
}

const dauRealtime = bareReport("dauRealtime", {
  description: "A day's visitors, in all and by their first hour, beside those of the day before",
  dateParam: "td",
  reply: z.object({ dauTotal: z.number(), dauTd: byHour, dauYd: byHour }),
  async run(context) {
    const [today, yesterday] = await Promise.all([series(context, "dau"), series(context, "dau", 1)]);
    return { dauTotal: today.total, dauTd: today.hours, dauYd: yesterday.hours };
  },
});

const realtimeTotal = bareReport("realtime-total", {
  description: "A day's visitors, new devices and amount",
  reply: z.array(z.object({ id: z.enum(SERIES_IDS), name: z.string(), value: z.number() })),
  run: (context) =>
    Promise.all(
      SERIES_IDS.map(async (id) => ({ id, name: SERIES[id].name, value: (await series(context, id)).total })),
    ),
});

const realtimeHour = bareReport("realtime-hour", {
  description: "One of those figures by hour, beside the day before",
  params: { id: z.enum(SERIES_IDS) },
  reply: z.object({ today: byHour, yesterday: byHour }),
  async run(context) {
    const { id } = context.params;
    const [today, yesterday] = await Promise.all([series(context, id), series(context, id, 1)]);
    return { today: today.hours, yesterday: yesterday.hours };
  },
});

export const dayReports = [dauRealtime, realtimeTotal, realtimeHour];
