// Bringing rows together: two-stream joins, and lookups of dimensions with their history.
export * from "./dimension-index.ts";
export * from "./enricher.ts";
export type { Families } from "./families.ts";
export * from "./gather.ts";
export * from "./join.ts";
export * from "./lookup.ts";
export * from "./parents.ts";
