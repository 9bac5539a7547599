// ODS to DWD and DIM: split, cleanse and route.
export * from "./decoded.ts";
export * from "./decoder.ts";
export * from "./drift.ts";
export * from "./narrow.ts";
export * from "./routes.ts";
export * from "./step.ts";
export { StepReader } from "./step-reader.ts";
