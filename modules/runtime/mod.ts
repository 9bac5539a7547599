// Runs a model: takes bodies into the log, turns the log into batches, and keeps state and sink in step.
export { Across, askAcross } from "./across.ts";
export { DEAD_LETTERS, isReplayMark } from "./dead-letters.ts";
export { fingerprintOf } from "./fingerprint.ts";
export { BATCH_BYTES_MAX, type Engine, Generation, type GenerationParts, startEngine } from "./generation.ts";
export { Overloaded, type Receipt } from "./intake.ts";
export { LetterBox, type LetterFilter } from "./letter-box.ts";
export { FORMAT_VERSION } from "./memo.ts";
export { Progress } from "./progress.ts";
export { RecoveryError } from "./recovery.ts";
export * from "./replay.ts";
export * from "./warehouse.ts";
