import { type JsonObject, show } from "../json.ts";
import { BadRecord } from "../record.ts";
import {
  binlogPosition,
  type Dialect,
  type Envelope,
  epochMs,
  type Operation,
  PLAIN,
  tableIn,
  textIn,
  unlessEmpty,
} from "./envelope.ts";

const MAXWELL: Dialect = { ...PLAIN, utcTimestamps: true };

const OPERATIONS = new Map<unknown, Operation>([
  ["insert", "insert"],
  ["update", "update"],
  ["delete", "delete"],
  ["bootstrap-insert", "snapshot"],
]);

/** The last row of a transaction has `commit` in place of an xoffset. */
const LAST_IN_TRANSACTION = 2 ** 30 - 1;

export function readMaxwell(record: JsonObject): Envelope {
  const { type } = record;
  const operation = OPERATIONS.get(type);
  const database = textIn(record, "database");
  if (type === "bootstrap-start" || type === "bootstrap-complete") {
    const starts = type === "bootstrap-start";
    return {
      kind: "bootstrap",
      database,
      table: tableIn(record, "table"),
      starts,
      timeMs: epochMs(record.ts, "ts"),
    };
  }
  if (!operation) {
    if (type === "heartbeat") return { kind: "heartbeat" };
    if (/^(table|database)-(create|alter|drop)$/.test(String(type))) return { kind: "ddl" };
    throw new BadRecord(`type must be insert, update, delete or bootstrap-insert, got ${show(type)}`);
  }

  const xid = typeof record.xid === "number" ? record.xid : undefined;
  const lastOffset = record.commit === true ? LAST_IN_TRANSACTION : undefined;
  const xoffset = typeof record.xoffset === "number" ? record.xoffset : lastOffset;
  const place = operation === "snapshot" ? undefined : textIn(record, "position")?.split(":");
  const position = place && binlogPosition(place[0], Number(place[1]), xoffset, record.server_id);
  return {
    kind: "rows",
    database,
    table: tableIn(record, "table"),
    operation,
    rows: [{ row: record.data, old: unlessEmpty(record.old) }],
    dialect: MAXWELL,
    timeMs: epochMs(record.ts, "ts"),
    bootstrap: operation === "snapshot",
    position,
    xid,
    xoffset,
    identified: position !== undefined || (xid !== undefined && xoffset !== undefined),
  };
}
