// How the model's cubes, members and values read on the page.
import type { Cube, Member, Meta, Value } from "../client/shapes.ts";
import { number, percent, t, time, titled } from "./format.ts";

const SHOP_REPORTS = ["overview", "hourly", "funnel", "regions", "top/skus", "top/keywords"];

export const hasReport = ({ reports }: Meta, path: string): boolean =>
  reports.some((own) => own.path === `/v1/bi/${path}`);
export const isShop = (meta: Meta): boolean => SHOP_REPORTS.every((path) => hasReport(meta, path));

/** Four cubes of a shop have an `amount`, and none may be taken for another. */
const AMOUNTS = new Map([
  ["order_lines.amount", () => t("Ordered amount")],
  ["order_lines.order_amount", () => t("Order total")],
  ["orders.amount", () => t("Order total")],
  ["payments.amount", () => t("Paid amount")],
  ["refunds.amount", () => t("Refund amount")],
]);

/** A column of an answer: a member, which may end in a grain or a comparison. */
export interface Field extends Member {
  readonly title: string;
  format(value: Value | undefined): string;
}

export function fieldOf(meta: Meta, name: string): Field {
  const [cubeName, own = "", suffix] = name.split(".");
  const cube = meta.cubes.find((known) => known.name === cubeName);
  const member = [...(cube?.measures ?? []), ...(cube?.dimensions ?? [])].find(
    (known) => known.name === `${cubeName}.${own}`,
  );
  const { type = "string", scale, aggType } = member ?? {};
  const title = (isShop(meta) && AMOUNTS.get(`${cubeName}.${own}`)?.()) || titled(own);
  const format = (value: Value | undefined): string => {
    if (typeof value === "number")
      return suffix === "change" ? percent(value) : aggType || scale ? number(value, scale) : `${value}`;
    return type === "time" && typeof value === "string" ? time(value, suffix) : plain(value);
  };
  return { name, type, scale, aggType, format, title: suffix ? `${title} · ${titled(suffix)}` : title };
}

export function plain(value: Value | undefined): string {
  if (typeof value === "boolean") return value ? t("Yes") : t("No");
  return Array.isArray(value) ? value.join(", ") : String(value ?? "–");
}

/** The table's own time, or failing that the first that it has. */
export function timeOf({ name, dimensions }: Cube): string | undefined {
  const times = dimensions.filter(({ type }) => type === "time").map((time) => time.name);
  return times.find((time) => time === `${name}.time`) ?? times[0];
}
