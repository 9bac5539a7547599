// What operators share: the change type, and fast functions over rows of a known shape.
export * from "./accessors.ts";
export * from "./change.ts";
export * from "./generate.ts";
export * from "./hash.ts";
export * from "./order.ts";
export * from "./picks.ts";
export * from "./scratch.ts";
export * from "./text.ts";
export * from "./units.ts";
