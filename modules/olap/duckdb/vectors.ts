// Fills DuckDB's column vectors from rows. A call into the library for each value costs more than all
// else that a row needs, so values are laid out here as the C API documents them, and copied once.
import duckdb, { type Vector } from "@duckdb/node-bindings";
import type { ColumnKind, Value } from "../../model/mod.ts";

export const VECTOR_ROWS: number = duckdb.vector_size();

/** A `duckdb_string_t`: a 4-byte length, then up to 12 bytes in place. */
const STRING_BYTES = 16;
const INLINE_BYTES_MAX = 12;

const data = new ArrayBuffer(VECTOR_ROWS * STRING_BYTES);
const [bytes, words, hashes] = [new Uint8Array(data), new Int32Array(data), new BigUint64Array(data)];
const validity = new Uint8Array(VECTOR_ROWS / 8);

export type CodeOf = (label: string) => number;

export function fillVector(vector: Vector, kind: ColumnKind, values: readonly Value[], codeOf: CodeOf): void {
  const count = values.length;
  const copy = (width: number): void => duckdb.copy_data_to_vector(vector, 0, data, 0, count * width);
  if (kind === "id" || kind === "text") {
    const others = layStrings(values as (string | null)[]);
    copy(STRING_BYTES);
    for (const at of others) duckdb.vector_assign_string_element(vector, at, values[at] as string);
  } else if (kind === "label") {
    for (let at = 0; at < count; at++) words[at] = values[at] === null ? 0 : codeOf(values[at] as string);
    copy(4);
  } else if (kind === "date") {
    for (let at = 0; at < count; at++) words[at] = values[at] as number;
    copy(4);
  } else if (kind === "flag") {
    for (let at = 0; at < count; at++) bytes[at] = values[at] ? 1 : 0;
    copy(1);
  } else if (kind === "hash") {
    for (let at = 0; at < count; at++) hashes[at] = (values[at] as bigint | null) ?? 0n;
    copy(8);
  } else {
    layIntegers(values as (number | null)[]);
    copy(8);
  }
  markNulls(vector, values);
}

/** Two 32-bit halves, low first, which spares a bigint for each value. */
function layIntegers(values: readonly (number | null)[]): void {
  for (let at = 0; at < values.length; at++) {
    const value = values[at] ?? 0;
    const high = Math.floor(value / 2 ** 32);
    words[2 * at] = value - high * 2 ** 32;
    words[2 * at + 1] = high;
  }
}

/** Lays out short ASCII strings, and gives the places of the others. */
function layStrings(values: readonly (string | null)[]): number[] {
  const others: number[] = [];
  bytes.fill(0, 0, values.length * STRING_BYTES);
  for (let at = 0; at < values.length; at++) {
    const text = values[at] ?? "";
    let bits = text.length > INLINE_BYTES_MAX ? 0x80 : 0;
    for (let char = 0; bits < 0x80 && char < text.length; char++) {
      const code = text.charCodeAt(char);
      bytes[at * STRING_BYTES + 4 + char] = code;
      bits |= code;
    }
    if (bits < 0x80) words[at * 4] = text.length;
    else others.push(at);
  }
  return others;
}

function markNulls(vector: Vector, values: readonly Value[]): void {
  if (!values.includes(null)) return;
  validity.fill(0xff);
  for (let at = 0; at < values.length; at++) {
    if (values[at] === null) validity[at >> 3] = (validity[at >> 3] ?? 0) & ~(1 << (at & 7));
  }
  duckdb.vector_ensure_validity_writable(vector);
  duckdb.copy_data_to_vector_validity(vector, 0, validity.buffer, 0, Math.ceil(values.length / 64) * 8);
}
