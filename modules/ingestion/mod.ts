// How records get in: bodies cut into records, CDC envelopes, secret removal, and the ODS log.
export * from "./bodies/body.ts";
export * from "./bodies/contents.ts";
export { dateReadings } from "./bodies/csv-dates.ts";
export { isUnsettled } from "./bodies/csv-habits.ts";
export { numberReadings } from "./bodies/csv-numbers.ts";
export * from "./bodies/json-lines.ts";
export * from "./bodies/json-records.ts";
export * from "./bodies/layout.ts";
export * from "./bodies/options.ts";
export * from "./bodies/parts.ts";
export { rowIn } from "./bodies/row-keys.ts";
export * from "./bodies/slices.ts";
export { base64Decimal } from "./envelopes/debezium-schema.ts";
export * from "./envelopes/detect.ts";
export type {
  BinlogPosition,
  BootstrapMarker,
  ChangeMessage,
  Dialect,
  Operation,
  RowImages,
  Truncation,
} from "./envelopes/envelope.ts";
export { PLAIN } from "./envelopes/envelope.ts";
export * from "./json.ts";
export * from "./limits.ts";
export * from "./log/disk-log.ts";
export { sizeOf } from "./log/frame.ts";
export type { Sharing } from "./log/kafka/claims.ts";
export { isTopicName, patternOf } from "./log/kafka/subscription.ts";
export * from "./log/log.ts";
export * from "./log/outlet.ts";
export * from "./log/retained.ts";
export { roomIn } from "./log/room.ts";
export * from "./log/shards.ts";
export * from "./record.ts";
export * from "./secrets.ts";

export const loadKafka = () => import("./log/kafka/kafka-log.ts");
export { syncPath } from "./log/segments.ts";
