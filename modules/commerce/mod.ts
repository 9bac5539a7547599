// The built-in model, written on the public API alone, and a simulated shop to feed it.
export { commerce, orderTables } from "./model.ts";
export * from "./parts.ts";
export * from "./simulator/mod.ts";
