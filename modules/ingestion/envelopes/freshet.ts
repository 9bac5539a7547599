import { isObject, type JsonObject, show } from "../json.ts";
import { BadRecord } from "../record.ts";
import {
  type BinlogPosition,
  type Envelope,
  epochMs,
  type Operation,
  PLAIN,
  tableIn,
  textIn,
  unlessEmpty,
} from "./envelope.ts";

const OPERATIONS: readonly unknown[] = ["snapshot", "insert", "update", "delete"] satisfies Operation[];

/** More files than a server writes for each second between two epochs. */
const FILES_PER_EPOCH = 2 ** 21;

/** What Freshet's own collector writes. Unlike other tools' messages, each has a position, a snapshot's too. */
export function readFreshet(record: JsonObject, binlog: JsonObject): Envelope {
  const { type, data } = record;
  if (!OPERATIONS.includes(type))
    throw new BadRecord(`type must be snapshot, insert, update or delete, got ${show(type)}`);
  if (!Array.isArray(data)) throw new BadRecord(`data must be an array of rows, got ${show(data)}`);
  const old = unlessEmpty(record.old);
  return {
    kind: "rows",
    database: textIn(record, "database"),
    table: tableIn(record, "table"),
    operation: type as Operation,
    rows: data.map((row) => ({ row, old })),
    dialect: PLAIN,
    timeMs: epochMs(record.ts, "ts"),
    position: positionOf(binlog),
    identified: true,
  };
}

export function binlogIn(record: JsonObject): JsonObject | null {
  return isObject(record.binlog) && "epoch" in record.binlog ? record.binlog : null;
}

/** A reset binlog or a new server counts from the beginning again, so all of a later epoch comes after an earlier one. */
function positionOf({ epoch, file, offset, row }: JsonObject): BinlogPosition {
  const [second, number] = [count(epoch, "epoch"), count(file, "file")];
  return ["", 0, second * FILES_PER_EPOCH + number, count(offset, "offset"), count(row, "row")];
}

function count(value: unknown, name: string): number {
  if (Number.isSafeInteger(value)) return value as number;
  throw new BadRecord(`binlog.${name} must be a whole number, got ${show(value)}`);
}
