import { type JsonObject, show } from "../json.ts";
import { BadRecord } from "../record.ts";
import { type Envelope, epochMs, type Operation, PLAIN, tableIn, textIn, unlessEmpty } from "./envelope.ts";

const OPERATIONS = new Map<unknown, Operation>([
  ["INSERT", "insert"],
  ["UPDATE", "update"],
  ["DELETE", "delete"],
]);

export function readCanal(record: JsonObject): Envelope {
  const { type, data, old } = record;
  const operation = OPERATIONS.get(type);
  if (type === "TRUNCATE")
    return { kind: "truncate", database: textIn(record, "database"), table: tableIn(record, "table") };
  // Some statements, such as CREATE DATABASE, come as a QUERY with isDdl false.
  if (record.isDdl === true || (!operation && !data)) return { kind: "ddl" };
  if (!operation) throw new BadRecord(`type must be INSERT, UPDATE or DELETE, got ${show(type)}`);
  if (!Array.isArray(data)) throw new BadRecord(`data must be an array of rows, got ${show(data)}`);
  return {
    kind: "rows",
    database: textIn(record, "database"),
    table: tableIn(record, "table"),
    operation,
    rows: data.map((row, index) => ({ row, old: Array.isArray(old) ? unlessEmpty(old[index]) : null })),
    dialect: PLAIN,
    // `ts` is Canal's own clock.
    timeMs: epochMs(record.es, "es"),
  };
}
