// A row as JSON, the same whether a query or the binlog gave its values.
import type { Buffer } from "node:buffer";
import { parseCarefully } from "../ingestion/mod.ts";
import type { Column, ColumnType } from "./schema/column.ts";

/** By the places of their columns. */
export type Values = Readonly<Record<number, unknown>>;

export interface Policy {
  isSecret(column: string): boolean;
  isRead(column: string): boolean;
}

/** A longer value is kept only if the model reads it, so that a stored picture cannot cost a row its place in the log. */
const VALUE_CHARS_MAX = 2 ** 16;

/** To the value that JSON is to hold. */
type Convert = (value: never) => unknown;

interface Field {
  readonly name: string;
  readonly at: number;
  readonly convert: Convert;
}

export class RowWriter {
  readonly #fields: readonly Field[];
  /** One object serves every row, as only its text is kept. */
  readonly #row: Record<string, unknown>;

  constructor(
    columns: readonly Column[],
    private readonly policy: Policy,
  ) {
    this.#fields = columns.map((column, at) => ({
      name: column.name,
      at,
      convert: policy.isSecret(column.name) ? () => null : converterFor(column),
    }));
    this.#row = Object.fromEntries(columns.map(({ name }) => [name, null]));
  }

  row(values: Values): string {
    for (const field of this.#fields) this.#row[field.name] = this.#valueOf(field, values);
    return JSON.stringify(this.#row);
  }

  /** The earlier values of the columns that changed. */
  changed(before: Values, after: Values): string {
    const changed: [string, unknown][] = [];
    for (const field of this.#fields) {
      if (before[field.at] === after[field.at]) continue;
      const earlier = this.#valueOf(field, before);
      if (JSON.stringify(earlier) !== JSON.stringify(this.#valueOf(field, after)))
        changed.push([field.name, earlier]);
    }
    return JSON.stringify(Object.fromEntries(changed));
  }

  #valueOf({ name, at, convert }: Field, values: Values): unknown {
    const value = values[at] === null ? null : convert(values[at] as never);
    return charsOf(value) > VALUE_CHARS_MAX && !this.policy.isRead(name) ? null : value;
  }
}

/** A geometry is an object. */
const charsOf = (value: unknown): number =>
  typeof value === "string"
    ? value.length
    : value && typeof value === "object"
      ? JSON.stringify(value).length
      : 0;

const asIs = (value: unknown): unknown => value;
const base64 = (bytes: Buffer): string => bytes.toString("base64");

/** A number that a double would round is written as text. */
const integer = (value: number | string): number | string =>
  typeof value === "number" || Number.isSafeInteger(Number(value)) ? Number(value) : `${BigInt(value)}`;

/** The fewest digits that stand for this FLOAT: 3.14, not 3.140000104904175. */
function float(value: number): number {
  const exact = Math.fround(value);
  const short = [6, 7, 8]
    .map((digits) => Number(exact.toPrecision(digits)))
    .find((near) => Math.fround(near) === exact);
  return short ?? exact;
}

/** The binlog's reader fails to carry in a negative time: it writes -01:00:00 as -00:63:64. */
function duration(text: string): string {
  const [, hours, minutes, fraction] = /^-(\d+):(\d\d):64(.*)$/.exec(text) ?? [];
  if (hours === undefined) return text;
  const carried = minutes === "63" ? [Number(hours) + 1, 0] : [hours, Number(minutes) + 1];
  return `-${carried.map((count) => `${count}`.padStart(2, "0")).join(":")}:00${fraction}`;
}

const WINDOWS_1252 = new TextDecoder("windows-1252");

/** MySQL's latin1 is Windows-1252 with no gaps. The binlog's is read as ISO 8859-1, which loses no byte, and mended here. */
const latin1 = (text: string): string =>
  text.replace(/[\x80-\x9f]/g, (char) => WINDOWS_1252.decode(Uint8Array.of(char.charCodeAt(0))));

const CONVERTERS: Partial<Record<ColumnType, Convert>> = {
  tinyint: integer,
  smallint: integer,
  mediumint: integer,
  int: integer,
  bigint: integer,
  decimal: String,
  float,
  bit: (bytes: Buffer) => integer(`0x${bytes.toString("hex")}`),
  // The binlog counts from 1900, which itself stands for the year 0000.
  year: (year: number) => (year === 1900 ? 0 : year),
  time: duration,
  timestamp: (text: string) => (text.startsWith("0000") ? text : `${text}Z`),
  // An ENUM that was given a wrong value holds none of its choices.
  enum: (choice: string | undefined) => choice ?? "",
  // The server and the binlog's reader differ in their order of keys and in how they write a whole number.
  json: (text: string) => JSON.stringify(parseCarefully(text)),
  binary: base64,
  varbinary: base64,
  blob: base64,
};

function converterFor({ type, charset }: Column): Convert {
  return charset === "latin1" ? latin1 : (CONVERTERS[type] ?? asIs);
}
