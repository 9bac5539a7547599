// Fills DuckDB's column vectors from a block. A call into the library for each value costs more than all
// else that a row needs, so values are laid out as the C API documents them, and copied a vector at a time.
import { BIGINT, BOOLEAN, DuckDBDataChunk, INTEGER, UBIGINT, VARCHAR } from "@duckdb/node-api";
import duckdb, { type Vector } from "@duckdb/node-bindings";
import type { TableSchema } from "../../../model/mod.ts";
import {
  type Block,
  NULL_LENGTH,
  NULL_WORD,
  roomFor,
  STRING_BYTES,
  type Strip,
  stripsOf,
} from "../protocol.ts";

const TYPES = { BIGINT, BOOLEAN, INTEGER, UBIGINT, VARCHAR };
const VECTOR_ROWS = duckdb.vector_size();

const scratch = new ArrayBuffer(VECTOR_ROWS * STRING_BYTES);
const [bytes, words] = [new Uint8Array(scratch), new Int32Array(scratch)];
const validity = new Uint8Array(VECTOR_ROWS / 8);

export class Chunks {
  readonly #strips: readonly Strip[];
  readonly #chunk: DuckDBDataChunk;

  constructor(table: TableSchema) {
    this.#strips = stripsOf(table);
    this.#chunk = DuckDBDataChunk.create(
      this.#strips.flatMap(({ type }) => (type === "NULLS" ? [] : TYPES[type])),
    );
  }

  /** The same chunk again and again, refilled. */
  *of({ count, data, longTexts }: Block): Generator<DuckDBDataChunk> {
    const longTextsTaken = longTexts.map(() => 0);
    for (let first = 0; first < count; first += VECTOR_ROWS) {
      const rows = Math.min(VECTOR_ROWS, count - first);
      this.#chunk.reset();
      for (const { column, type, offset, bytes: width } of this.#strips) {
        const vector = duckdb.data_chunk_get_vector(this.#chunk.chunk, column);
        const start = offset * roomFor(count) + first * width;
        if (type === "UBIGINT") duckdb.copy_data_to_vector(vector, 0, data, start, width * rows);
        else if (type === "NULLS") markNullWords(vector, new Int32Array(data, start, rows));
        else if (type === "BIGINT") fillLongs(vector, new Float64Array(data, start, rows));
        else if (type !== "VARCHAR")
          fillWords(vector, type === "INTEGER" ? words : bytes, new Int32Array(data, start, rows));
        else {
          fillShortTexts(vector, new Int32Array(data, start, (rows * width) / 4));
          longTextsTaken[column] = fillLongTexts(
            vector,
            longTexts[column] ?? [],
            longTextsTaken[column] ?? 0,
            first,
          );
        }
      }
      this.#chunk.rowCount = rows;
      yield this.#chunk;
    }
  }
}

function fillLongs(vector: Vector, values: Float64Array): void {
  let nulls = 0;
  for (let at = 0; at < values.length; at++) {
    const value = values[at] as number;
    if (Number.isNaN(value)) markNull(at, nulls++);
    // Two 32-bit halves, low first, which spares a bigint for each value.
    const high = Math.floor(value / 2 ** 32);
    words[2 * at] = value - high * 2 ** 32;
    words[2 * at + 1] = high;
  }
  duckdb.copy_data_to_vector(vector, 0, scratch, 0, values.byteLength);
  if (nulls > 0) copyValidity(vector);
}

function fillWords(vector: Vector, narrowed: Int32Array | Uint8Array, values: Int32Array): void {
  narrowed.set(values);
  duckdb.copy_data_to_vector(vector, 0, scratch, 0, values.length * narrowed.BYTES_PER_ELEMENT);
  markNullWords(vector, values);
}

function markNullWords(vector: Vector, values: Int32Array): void {
  let nulls = 0;
  for (let at = 0; at < values.length; at++) if (values[at] === NULL_WORD) markNull(at, nulls++);
  if (nulls > 0) copyValidity(vector);
}

function fillShortTexts(vector: Vector, slots: Int32Array): void {
  words.set(slots);
  let nulls = 0;
  for (let slot = 0; slot < slots.length; slot += STRING_BYTES / 4) {
    if (slots[slot] !== NULL_LENGTH) continue;
    words[slot] = 0;
    markNull(slot / (STRING_BYTES / 4), nulls++);
  }
  duckdb.copy_data_to_vector(vector, 0, scratch, 0, slots.byteLength);
  if (nulls > 0) copyValidity(vector);
}

/** Gives the place in `texts` where the next vector's begin. */
function fillLongTexts(
  vector: Vector,
  texts: Block["longTexts"][number],
  from: number,
  firstRow: number,
): number {
  let at = from;
  for (; at < texts.length && Number(texts[at]) < firstRow + VECTOR_ROWS; at += 2) {
    duckdb.vector_assign_string_element(vector, Number(texts[at]) - firstRow, String(texts[at + 1]));
  }
  return at;
}

function markNull(row: number, nullsSoFar: number): void {
  if (nullsSoFar === 0) validity.fill(0xff);
  validity[row >> 3] = (validity[row >> 3] as number) & ~(1 << (row & 7));
}

function copyValidity(vector: Vector): void {
  duckdb.vector_ensure_validity_writable(vector);
  duckdb.copy_data_to_vector_validity(vector, 0, validity.buffer, 0, validity.length);
}
