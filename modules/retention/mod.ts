// Rows that expire: which they are, and which state may go with them.
export * from "./horizons.ts";
export * from "./reader.ts";
export * from "./sweeps.ts";
