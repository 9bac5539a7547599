// Runs a model's checks as plans on its sink, in small pieces and at a small share of the time.
export { type Inspected, Inspection } from "./inspection.ts";
export { Inspector } from "./inspector.ts";
export { CHECK_RESULT, type CheckResult } from "./result.ts";
