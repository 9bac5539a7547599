import { isObject, type JsonObject, show } from "../json.ts";
import { BadRecord } from "../record.ts";

/** How a tool writes the values of columns. */
export interface Dialect {
  /** A DATETIME is a wall clock counted, or marked `Z`, as if it were UTC, and a DATE is a count of days. */
  readonly countsWallClock: boolean;
  /** A DECIMAL may be base64 with no scale. */
  readonly base64Decimals: boolean;
  /** A TIMESTAMP with no offset is in UTC. */
  readonly utcTimestamps: boolean;
}

export const PLAIN: Dialect = { countsWallClock: false, base64Decimals: false, utcTimestamps: false };

/** A place in a database's log. Two compare only if `log` is the same, and `server` where both have one. */
export type BinlogPosition = readonly [
  log: string,
  server: number,
  file: number,
  offset: number,
  row: number,
];

export type Operation = "snapshot" | "insert" | "update" | "delete";

export interface RowImages {
  /** The row after the change, or before a delete. */
  readonly row: unknown;
  /** For an update, the earlier values of at least the changed columns. */
  readonly old: unknown;
}

/** Rows changed in one table, whichever tool reported them. */
export interface ChangeMessage {
  readonly kind: "rows";
  readonly database: string | null;
  readonly table: string;
  readonly operation: Operation;
  readonly rows: readonly RowImages[];
  readonly dialect: Dialect;
  /** When the change happened, or null if the message does not say. */
  readonly timeMs: number | null;
  /** `timeMs` is when a snapshot row was sent; its snapshot began at a marker. */
  readonly bootstrap?: boolean;
  readonly position?: BinlogPosition | undefined;
  readonly xid?: number | undefined;
  /** The row's place in its transaction. */
  readonly xoffset?: number | undefined;
  /** No other change has this one's position, or its xid and xoffset. */
  readonly identified?: boolean;
}

export interface BootstrapMarker {
  readonly kind: "bootstrap";
  readonly database: string | null;
  readonly table: string;
  readonly starts: boolean;
  readonly timeMs: number;
}

export interface Skipped {
  readonly kind: "ddl" | "tombstone" | "heartbeat" | "marker";
}

/** A table was emptied, and the message does not say which rows it had. */
export interface Truncation {
  readonly kind: "truncate";
  readonly database: string | null;
  readonly table: string;
}

export type Envelope = ChangeMessage | BootstrapMarker | Truncation | Skipped;

export function tableIn(record: JsonObject, field: string, path = field): string {
  const table = record[field];
  if (typeof table === "string" && table !== "") return table;
  throw new BadRecord(`${path} must name a table, got ${show(table)}`);
}

export function textIn(record: JsonObject, field: string): string | null {
  const value = record[field];
  return typeof value === "string" ? value : null;
}

/** Tools and their versions differ in the unit. No change is from before 1973 or after 5138, so size tells. */
export function epochMs(value: unknown, path: string): number {
  const count = typeof value === "string" && value !== "" ? Number(value) : value;
  if (typeof count !== "number" || !(count >= 0 && count < 1e14)) {
    throw new BadRecord(`${path} must be epoch seconds or milliseconds, got ${show(value)}`);
  }
  return Math.floor(count < 1e11 ? count * 1000 : count);
}

export function binlogPosition(
  file: unknown,
  offset: unknown,
  row: unknown,
  server: unknown,
): BinlogPosition | undefined {
  const match = typeof file === "string" && /^(.*)\.(\d+)$/.exec(file);
  if (!match || typeof offset !== "number") return undefined;
  return [match[1] ?? "", Number(server) || 0, Number(match[2]), offset, Number(row) || 0];
}

/** Null for an image that is missing, or that says nothing. */
export function unlessEmpty(image: unknown): unknown {
  if (!isObject(image)) return null;
  for (const _ in image) return image;
  return null;
}
