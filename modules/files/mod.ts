// Files as input: importing them once, and following them as they grow.
export * from "./import/destination.ts";
export * from "./import/packed-part.ts";
export * from "./import/reading.ts";
export { readOnThread } from "./import/reading-thread.ts";
export * from "./import/snapshot-dates.ts";
export * from "./input-file.ts";
export * from "./tail/tail.ts";
