import { ReportError, type Row, report, time } from "../../model/mod.ts";
import { figureColumns, figuresBy, status, zeroes } from "./figures.ts";

const FIGURES = ["visitors", "carts", "orders", "amount", "payments", "paid_amount", "comments"] as const;
const HOUR_MS = 3_600_000;
const HOURS_MAX = 100_000;

export const hourly = report("hourly", {
  description: "Every hour's figures. A device counts once a day, in its first hour",
  params: { status },
  columns: { hour: time(), ...figureColumns(FIGURES) },
  async run(context) {
    const { period, calendar } = context;
    if (period.toMs - period.fromMs > HOURS_MAX * HOUR_MS) {
      throw new ReportError(`Cannot list more than ${HOURS_MAX} hours: bring from and to closer together`);
    }
    const hours = await figuresBy(context, FIGURES, "time.hour");
    for (let day = calendar.dayOf(period.fromMs); calendar.startOf(day) < period.toMs; day++) {
      const endMs = Math.min(calendar.startOf(day + 1), period.toMs);
      for (let hour = calendar.startOf(day); hour < endMs; hour += HOUR_MS) {
        if (hour + HOUR_MS > period.fromMs) hours.getOrInsert(hour, zeroes(FIGURES));
      }
    }
    return Array.from(hours, ([hour, figures]): Row => ({ hour, ...figures })).sort(
      (a, b) => Number(a.hour) - Number(b.hour),
    );
  },
});
