// Counting each thing once: competing changes of a row, and the first or last of a group.
export * from "./keep-one.ts";
export { stepPacking } from "./ledger-packing.ts";
export * from "./provenance.ts";
export * from "./reconciler.ts";
export * from "./summary.ts";
