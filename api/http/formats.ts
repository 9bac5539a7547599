import type { Context } from "hono";
import { z } from "zod";
import { type Answer, csvHeader, csvLines, jsonRows } from "../../modules/query/mod.ts";
import { ApiError } from "./errors.ts";

/** A format that has only rows, so that it can be written as they come. */
export interface LineFormat {
  readonly headers: Record<string, string>;
  header(columns: Answer["columns"]): string;
  lines(table: Pick<Answer, "columns" | "rows" | "zone">): string;
  /** Ends a file that has failed midway, in a way that its format does not allow. */
  readonly broken: string;
}

export const formatParameter = z.object({ format: z.enum(["json", "csv", "ndjson"]).optional() });

const INCOMPLETE = "This export failed, and is incomplete";

const LINE_FORMATS: Record<"csv" | "ndjson", LineFormat> = {
  csv: {
    headers: { "Content-Type": "text/csv; charset=utf-8" },
    header: csvHeader,
    lines: csvLines,
    broken: `"${INCOMPLETE}`,
  },
  ndjson: {
    headers: { "Content-Type": "application/x-ndjson; charset=utf-8" },
    header: () => "",
    lines: (table) =>
      jsonRows(table)
        .map((row) => `${JSON.stringify(row)}\n`)
        .join(""),
    broken: INCOMPLETE,
  },
};

/** Null for JSON. */
export function lineFormatOf({ req }: Context): LineFormat | null {
  const { data } = formatParameter.safeParse({ format: req.query("format") || "json" });
  if (!data?.format) throw new ApiError(400, "invalid_parameter", "format must be one of json, csv, ndjson");
  return data.format === "json" ? null : LINE_FORMATS[data.format];
}
