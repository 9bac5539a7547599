// Columns in ClickHouse's Native format, which the server takes into its own memory with next to no parsing.
import type { ColumnType } from "../../model/mod.ts";
import { Bytes } from "./bytes.ts";

/** Each also has `put(row, value)`, for each row in turn. Null puts the type's default. */
export interface NativeColumn {
  /** Makes room for this many rows in all. */
  reserve(rows: number): void;
  encode(rows: number): ArrayBufferView[];
}

type Numbers = Uint8Array | Int32Array | BigUint64Array;

const uint64s = (...values: number[]): BigUint64Array => BigUint64Array.from(values, BigInt);

abstract class Fixed<T extends Numbers> implements NativeColumn {
  protected values: T;

  constructor(
    private readonly View: new (length: number) => T,
    private readonly perRow = 1,
  ) {
    this.values = new View(0);
  }

  reserve(rows: number): void {
    if (rows * this.perRow <= this.values.length) return;
    const larger = new this.View(2 * rows * this.perRow);
    larger.set(this.values as never);
    this.values = larger;
  }

  encode(rows: number): ArrayBufferView[] {
    return [this.values.subarray(0, rows * this.perRow)];
  }
}

/** Also says which rows of a nullable column are null. */
export class Flags extends Fixed<Uint8Array> {
  constructor() {
    super(Uint8Array);
  }

  put(row: number, value: boolean | null): void {
    if (value) this.values[row] = 1;
  }
}

class Dates extends Fixed<Int32Array> {
  constructor() {
    super(Int32Array);
  }

  put(row: number, value: number | null): void {
    if (value !== null) this.values[row] = value;
  }
}

/** 64 bits as two halves, since a bigint would be an allocation. */
export class Integers extends Fixed<Int32Array> {
  constructor() {
    super(Int32Array, 2);
  }

  put(row: number, value: number | null): void {
    if (value === null) return;
    this.values[2 * row] = value;
    this.values[2 * row + 1] = Math.floor(value / 2 ** 32);
  }
}

class Hashes extends Fixed<BigUint64Array> {
  constructor() {
    super(BigUint64Array);
  }

  put(row: number, value: bigint | null): void {
    if (value !== null) this.values[row] = value;
  }
}

class Texts implements NativeColumn {
  readonly #bytes = new Bytes();

  reserve(): void {}

  put(_row: number, value: string | null): void {
    this.#bytes.text(value ?? "");
  }

  encode(): ArrayBufferView[] {
    return [this.#bytes.written];
  }
}

const DICTIONARY_VERSION = 1;
/** The block brings its own dictionary. The low byte says how wide a code is. */
const OWN_DICTIONARY = 0x600;

/** LowCardinality: a dictionary, and a code for each row. Code 0 is null. */
class Labels extends Fixed<Int32Array> {
  readonly #codes = new Map<string, number>();
  readonly #dictionary = new Bytes().text("");

  constructor() {
    super(Int32Array);
  }

  put(row: number, value: string | null): void {
    if (value !== null) this.values[row] = this.#codes.get(value) ?? this.#add(value);
  }

  override encode(rows: number): ArrayBufferView[] {
    const size = this.#codes.size + 1;
    const width = size < 2 ** 8 ? 0 : size < 2 ** 16 ? 1 : 2;
    const View = [Uint8Array, Uint16Array][width] ?? Uint32Array;
    const head = uint64s(DICTIONARY_VERSION, OWN_DICTIONARY | width, size);
    return [head, this.#dictionary.written, uint64s(rows), new View(this.values.subarray(0, rows))];
  }

  #add(value: string): number {
    this.#dictionary.text(value);
    return this.#codes.set(value, this.#codes.size + 1).size;
  }
}

const BY_KIND = {
  id: Texts,
  text: Texts,
  integer: Integers,
  decimal: Integers,
  time: Integers,
  date: Dates,
  flag: Flags,
  hash: Hashes,
};

export const columnOf = ({ kind, repeats }: ColumnType): NativeColumn =>
  repeats ? new Labels() : new BY_KIND[kind]();
