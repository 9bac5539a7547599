import type { Context } from "hono";
import type { Model, Report } from "../../modules/model/mod.ts";
import { suggest } from "../../modules/query/mod.ts";
import { ApiError } from "./errors.ts";

/** The report that the route's `report` parameter names, and what the query string gives it. */
export function reportAsked(
  { req }: Context,
  { reports }: Model,
): { report: Report; params: Record<string, string> } {
  const path = req.param("report") ?? "";
  const report = reports.find((known) => known.path === path);
  if (!report) {
    const paths = reports.map((known) => known.path);
    throw new ApiError(404, "unknown_report", `There is no report ${path}. ${suggest(path, paths)}`);
  }
  const given = Object.entries(req.queries()).filter(([name]) => name !== "format");
  return { report, params: Object.fromEntries(given.map(([name, values]) => [name, String(values)])) };
}
