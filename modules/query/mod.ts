// Questions: from Cube's query format or a report's parameters to one plan, and from rows to JSON and CSV.
export * from "./answers.ts";
export { invalid, QueryError, suggest } from "./errors.ts";
export * from "./evaluate.ts";
export * from "./limits.ts";
export { newestIn } from "./newest.ts";
export * from "./pages.ts";
export { CLOCK_GRAINS, relativeSpan, type Span, spanOf } from "./periods.ts";
export * from "./plan.ts";
export type { PlannedQuery } from "./planned.ts";
export * from "./present.ts";
export { readReportRequest } from "./report-request.ts";
export { runBareReport, shortRows } from "./reports.ts";
export * from "./schema.ts";
export * from "./spans.ts";
export { spellingOf, wordFinder } from "./spellings.ts";
