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

type Write = (value: never) => string;

export class RowWriter {
  readonly #fields: readonly { readonly name: string; readonly label: string; readonly write: Write }[];

  constructor(
    columns: readonly Column[],
    private readonly policy: Policy,
  ) {
    this.#fields = columns.map((column) => ({
      name: column.name,
      label: `${JSON.stringify(column.name)}:`,
      write: policy.isSecret(column.name) ? () => "null" : writerFor(column),
    }));
  }

  row(values: Values): string {
    let text = "";
    for (let at = 0; at < this.#fields.length; at++) text += (at === 0 ? "{" : ",") + this.#field(at, values);
    return `${text}}`;
  }

  /** The earlier values of the columns that changed. */
  changed(before: Values, after: Values): string {
    const fields: string[] = [];
    for (let at = 0; at < this.#fields.length; at++) {
      if (before[at] === after[at]) continue;
      const earlier = this.#field(at, before);
      if (earlier !== this.#field(at, after)) fields.push(earlier);
    }
    return `{${fields.join()}}`;
  }

  #field(at: number, values: Values): string {
    const { name = "", label, write = String } = this.#fields[at] ?? {};
    const text = values[at] === null ? "null" : write(values[at] as never);
    return label + (text.length > VALUE_CHARS_MAX && !this.policy.isRead(name) ? "null" : text);
  }
}

const quoted = (text: string): string => `"${text}"`;
const base64 = (bytes: Buffer): string => quoted(bytes.toString("base64"));

/** A number that a double would round is written as text. */
const integer = (value: number | string): string =>
  typeof value === "number" || Number.isSafeInteger(Number(value))
    ? `${Number(value)}`
    : quoted(`${BigInt(value)}`);

/** The fewest digits that stand for this FLOAT: 3.14, not 3.140000104904175. */
function float(value: number): string {
  const exact = Math.fround(value);
  const short = [6, 7, 8]
    .map((digits) => Number(exact.toPrecision(digits)))
    .find((near) => Math.fround(near) === exact);
  return `${short ?? exact}`;
}

/** The binlog's reader fails to carry in a negative time: it writes -01:00:00 as -00:63:64. */
function duration(text: string): string {
  const [, hours, minutes, fraction] = /^-(\d+):(\d\d):64(.*)$/.exec(text) ?? [];
  if (hours === undefined) return quoted(text);
  const carried = minutes === "63" ? [Number(hours) + 1, 0] : [hours, Number(minutes) + 1];
  return quoted(`-${carried.map((count) => `${count}`.padStart(2, "0")).join(":")}:00${fraction}`);
}

const WINDOWS_1252 = new TextDecoder("windows-1252");

/** MySQL's latin1 is Windows-1252 with no gaps. The binlog's is read as ISO 8859-1, which loses no byte, and mended here. */
const latin1 = (text: string): string =>
  JSON.stringify(
    text.replace(/[\x80-\x9f]/g, (char) => WINDOWS_1252.decode(Uint8Array.of(char.charCodeAt(0)))),
  );

const WRITERS: Partial<Record<ColumnType, Write>> = {
  tinyint: integer,
  smallint: integer,
  mediumint: integer,
  int: integer,
  bigint: integer,
  decimal: quoted,
  float,
  bit: (bytes: Buffer) => integer(`0x${bytes.toString("hex")}`),
  // The binlog counts from 1900, which itself stands for the year 0000.
  year: (year: number) => `${year === 1900 ? 0 : year}`,
  date: quoted,
  time: duration,
  datetime: quoted,
  timestamp: (text: string) => quoted(text.startsWith("0000") ? text : `${text}Z`),
  // An ENUM that was given a wrong value holds none of its choices.
  enum: (choice: string | undefined) => JSON.stringify(choice ?? ""),
  // The server and the binlog's reader differ in their order of keys and in how they write a whole number.
  json: (text: string) => JSON.stringify(JSON.stringify(parseCarefully(text))),
  binary: base64,
  varbinary: base64,
  blob: base64,
};

function writerFor({ type, charset }: Column): Write {
  return charset === "latin1" ? latin1 : (WRITERS[type] ?? JSON.stringify);
}
