// How a model's graph is cut into stages, and how changes pass between the shards that run them.
export * from "./boundaries.ts";
export * from "./placement.ts";
export * from "./shuffle.ts";
