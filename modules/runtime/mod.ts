// Runs a model: takes bodies into the log, turns the log into batches, and keeps state and sink in step.
export { Across, askAcross } from "./across.ts";
export type { Bulletin } from "./bulletin.ts";
export { checkpointIn } from "./checkpoints.ts";
export { DEAD_LETTERS, isReplayMark } from "./dead-letters.ts";
export type { DeliveryListener, Destination } from "./deliveries.ts";
export * from "./engine.ts";
export * from "./fingerprint.ts";
export * from "./generation.ts";
export { Overloaded, type Receipt } from "./intake.ts";
export { LetterBox, type LetterFilter } from "./letter-box.ts";
export { FORMAT_VERSION, memoOf } from "./memo.ts";
export { Progress } from "./progress.ts";
export { RecoveryError } from "./recovery.ts";
export * from "./replay.ts";
export type { Written } from "./statistics.ts";
export * from "./warehouse.ts";
