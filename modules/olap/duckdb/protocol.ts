// What passes between the sink and the thread that runs DuckDB.
import type { TableSchema, Value } from "../../model/mod.ts";
import type { TextResult } from "../sql/user-sql.ts";
import { type StoredType, storedType, type Times } from "./layout.ts";

/** A `duckdb_string_t`: a 4-byte length, then up to 12 bytes in place. */
export const STRING_BYTES = 16;
export const NULL_LENGTH = -1;
export const NULL_WORD = -(2 ** 31);

/** The bytes that a value takes in a block. */
const WIDTHS: Record<Strip["type"], number> = {
  VARCHAR: STRING_BYTES,
  BIGINT: 8,
  UBIGINT: 8,
  NULLS: 4,
  INTEGER: 4,
  BOOLEAN: 4,
};

/** Columns have room for an even number of rows, which keeps each aligned. */
export const roomFor = (count: number): number => count + (count % 2);

/** A cell for each row of a block. It begins at `offset` times the block's room. */
export interface Strip {
  readonly column: number;
  /** `NULLS` follows a hash, which has no value to spare for null. */
  readonly type: StoredType | "NULLS";
  readonly offset: number;
  readonly bytes: number;
}

/** The last is the version's. */
export function stripsOf({ columns }: TableSchema): Strip[] {
  let end = 0;
  return [...Object.values(columns).map(storedType), "BIGINT" as const].flatMap((stored, column) =>
    (stored === "UBIGINT" ? ([stored, "NULLS"] as const) : [stored]).map((type) => {
      const bytes = WIDTHS[type];
      end += bytes;
      return { column, type, offset: end - bytes, bytes };
    }),
  );
}

/**
 * Rows by column, as strips in `data`. Text is laid out as DuckDB's short strings, a hash as 64 bits,
 * a BIGINT as a double with NaN for null, and all else as 32 bits.
 */
export interface Block {
  readonly table: string;
  readonly batch: number;
  count: number;
  readonly data: ArrayBuffer;
  /** For each column, the texts that do not fit in place: a row's index, then its text. */
  longTexts: readonly (number | string)[][];
  /** Null if none of the rows can replace a stored one. */
  readonly replaces: Times | null;
}

export interface Write {
  readonly bytes: number;
  readonly mark: string;
  readonly blocks: readonly Block[];
  /** Rows of `PIECES`, each in place of its namesake. */
  readonly pieces: readonly (readonly [name: string, pieces: string])[];
}

export interface Statement {
  /** A SELECT that names `tables` and the labels without their catalog. */
  readonly sql: string;
  readonly tables: readonly string[];
  readonly parameters: readonly (Value | readonly Value[])[];
}

/** One open database. */
export interface Database {
  prepare(tables: readonly TableSchema[]): Promise<void>;
  /** Later queries see the write. Resolves once there is room for more. */
  write(write: Write): Promise<void>;
  /** Resolves once every write so far is committed. They commit in order, and none does after one has failed. */
  sync(): Promise<void>;
  /** Deletes the committed rows before this time. */
  expire(table: string, beforeMs: number): Promise<void>;
  /** Changes the file between two commits of writes. */
  alter(sql: string): Promise<void>;
  /** Stores a SELECT of committed rows as one part of a table, which it creates if need be. Gives their number. */
  fill(table: string, part: number, select: string, isUrgent: boolean): Promise<number>;
  /** Gives rows as arrays of values. `ticket` lets the caller cancel it. */
  select(statement: Statement, ticket: number): Promise<unknown[][]>;
  /** The same a page at a time: each call with that ticket gives the next, or null. It must be cancelled in the end. */
  nextPage(statement: Statement | null, ticket: number): Promise<unknown[][] | null>;
  /** For a statement that a user wrote. Null if its result is too large. */
  selectTexts(statement: Statement, timezone: string, ticket: number): Promise<TextResult | null>;
  cancel(ticket: number): Promise<void>;
  /** Copies the file as it is between two commits. */
  copyTo(path: string): Promise<void>;
  close(): Promise<void>;
}

export interface Methods extends Database {
  open(path: string, memoryBytesMax: number): Promise<void>;
}

export const OUT_OF_MEMORY = /Out of Memory|failed to (pin|allocate)/i;

export interface Call {
  readonly id: number;
  readonly database: number;
  readonly method: keyof Methods;
  readonly args: readonly unknown[];
}

export type Outcome =
  { readonly id: number; readonly result: unknown } | { readonly id: number; readonly error: string };
