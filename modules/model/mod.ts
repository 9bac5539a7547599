// What a model's author declares. Nothing here computes, stores or imports another module.
export { z } from "zod";
export * from "./bridge.ts";
export type { Calendar } from "./calendar.ts";
export * from "./change-source.ts";
export * from "./column.ts";
export * from "./cube.ts";
export * from "./enriched.ts";
export { ModelError } from "./errors.ts";
export * from "./event-source.ts";
export * from "./lineage.ts";
export * from "./measures.ts";
export * from "./model.ts";
export * from "./node.ts";
export { familyOf, keeping, type Name } from "./picks.ts";
export * from "./query.ts";
export * from "./report.ts";
export * from "./stream.ts";
export * from "./table.ts";
