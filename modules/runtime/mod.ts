// Runs a model: takes bodies into the log, turns the log into batches, and keeps state and sink in step.
export { DEAD_LETTERS } from "./dead-letters.ts";
export { fingerprintOf } from "./fingerprint.ts";
export { Generation, type GenerationParts } from "./generation.ts";
export { Overloaded, type Receipt } from "./intake.ts";
export { RecoveryError } from "./recovery.ts";
export * from "./warehouse.ts";
