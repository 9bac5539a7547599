import { report } from "../../model/mod.ts";
import { figureColumns, figuresBy, status } from "./figures.ts";

const FIGURES = [
  "visitors",
  "page_views",
  "orders",
  "amount",
  "payments",
  "paid_amount",
  "refunds",
  "refund_amount",
] as const;

export const overview = report("overview", {
  description: "The headline figures, in one row",
  params: { status },
  columns: figureColumns(FIGURES),
  run: async (context) => [...(await figuresBy(context, FIGURES)).values()],
});
