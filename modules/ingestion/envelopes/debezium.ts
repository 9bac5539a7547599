import { isObject, type JsonObject, show } from "../json.ts";
import { BadRecord } from "../record.ts";
import { applySchema } from "./debezium-schema.ts";
import {
  type BinlogPosition,
  binlogPosition,
  type Dialect,
  type Envelope,
  epochMs,
  type Operation,
  tableIn,
  textIn,
  unlessEmpty,
} from "./envelope.ts";

const SCHEMALESS: Dialect = { countsWallClock: true, base64Decimals: true, utcTimestamps: true };
const DECIMALS_READ: Dialect = { ...SCHEMALESS, base64Decimals: false };

const OPERATIONS = new Map<unknown, Operation>([
  ["c", "insert"],
  ["u", "update"],
  ["d", "delete"],
  ["r", "snapshot"],
]);

export function readDebezium(payload: JsonObject, schema: unknown): Envelope {
  const { op, source } = payload;
  if (op === "m") return { kind: "marker" };
  const stated = op === "t" ? "truncate" : OPERATIONS.get(op);
  if (!stated) throw new BadRecord(`op must be c, u, d or r, got ${show(op)}`);
  if (!isObject(source)) throw new BadRecord(`source must be an object, got ${show(source)}`);
  const [database, table] = [textIn(source, "db"), tableIn(source, "table", "source.table")];
  if (stated === "truncate") return { kind: stated, database, table };

  // Debezium 1.1 sent snapshot rows as creates, with no time of their own.
  const inSnapshot = stated === "insert" && ["true", "last"].includes(String(source.snapshot));
  const position = positionOf(source);
  const image = (name: string): unknown =>
    isObject(schema) ? applySchema(payload[name], schema) : payload[name];
  return {
    kind: "rows",
    database,
    table,
    operation: inSnapshot ? "snapshot" : stated,
    rows: [
      stated === "delete"
        ? { row: image("before"), old: null }
        : { row: image("after"), old: unlessEmpty(image("before")) },
    ],
    dialect: isObject(schema) ? DECIMALS_READ : SCHEMALESS,
    timeMs: epochMs(source.ts_ms || (payload.ts_ms ?? source.ts_ms), "source.ts_ms"),
    position,
    identified: position !== undefined,
  };
}

function positionOf(source: JsonObject): BinlogPosition | undefined {
  if (typeof source.lsn === "number") return ["wal", 0, 0, source.lsn, 0];
  return binlogPosition(source.file, source.pos, source.row, source.server_id);
}

const FLATTENED_OPERATIONS = new Map<unknown, Operation>([
  ["insert", "insert"],
  ["create", "insert"],
  // With no time to place a snapshot by, its rows are steps like any other.
  ["read", "insert"],
  ["update", "update"],
  ["delete", "delete"],
]);

/** What hand-written Flink CDC deserializers make of a Debezium event: its images, with no time or position. */
export function readFlattenedDebezium(record: JsonObject): Envelope {
  const operation = FLATTENED_OPERATIONS.get(String(record.type).toLowerCase());
  if (!operation)
    throw new BadRecord(`type must be insert, update, delete or read, got ${show(record.type)}`);
  const { before, after } = record;
  return {
    kind: "rows",
    database: textIn(record, "database"),
    table: tableIn(record, "tableName" in record ? "tableName" : "table"),
    operation,
    rows: [operation === "delete" ? { row: before, old: null } : { row: after, old: unlessEmpty(before) }],
    dialect: DECIMALS_READ,
    timeMs: null,
  };
}
