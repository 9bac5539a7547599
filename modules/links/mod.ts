// The servers that adapters depend on: whether each is up, and what happens while it is not.

export * from "./aborts.ts";
export * from "./errors.ts";
export * from "./link.ts";
export * from "./links.ts";
