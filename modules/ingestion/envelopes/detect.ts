import { isObject, type JsonObject, show } from "../json.ts";
import { BadRecord } from "../record.ts";
import { readCanal } from "./canal.ts";
import { readDebezium, readFlattenedDebezium } from "./debezium.ts";
import type { Envelope } from "./envelope.ts";
import { binlogIn, readFreshet } from "./freshet.ts";
import { readMaxwell } from "./maxwell.ts";

/** Tells which tool wrote a record, and reads it. */
export function readEnvelope(record: unknown): Envelope {
  const payload = payloadOf(record);
  if (payload === null) return { kind: "tombstone" };
  if (!isObject(payload)) throw new BadRecord(`it must be a JSON object, got ${show(payload)}`);

  const { type } = payload;
  if (payload.op !== undefined) return readDebezium(payload, (record as JsonObject).schema);
  if (payload.isDdl !== undefined || payload.es !== undefined) return readCanal(payload);
  if (type !== undefined) {
    const binlog = binlogIn(payload);
    if (binlog) return readFreshet(payload, binlog);
    const flattened = payload.after !== undefined || payload.before !== undefined;
    return flattened ? readFlattenedDebezium(payload) : readMaxwell(payload);
  }
  if (payload.ddl !== undefined || payload.tableChanges !== undefined) return { kind: "ddl" };
  if (payload.status === "BEGIN" || payload.status === "END") return { kind: "marker" };
  if (Object.keys(payload).join() === "ts_ms") return { kind: "heartbeat" };
  throw new BadRecord("it has no type or op, so it is not a Maxwell, Canal or Debezium message");
}

/** Kafka Connect may wrap a message in its schema. */
export function payloadOf(record: unknown): unknown {
  return isObject(record) && record.payload !== undefined ? record.payload : record;
}

/** The table that a message is about, even if the rest of it cannot be read. */
export function tableOf({ table, tableName, source }: JsonObject): string {
  const name = table ?? tableName ?? (isObject(source) ? source.table : null);
  return typeof name === "string" ? name : "";
}
