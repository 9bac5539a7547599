import { Buffer } from "node:buffer";
import type { TableSchema } from "../../model/mod.ts";
import { type Change, generate, objectSource } from "../../rows/mod.ts";
import { Bytes } from "./bytes.ts";
import { columnOf, Flags, Integers, type NativeColumn } from "./columns.ts";
import { type Layout, sortKeyOf, UNTIMED_MS } from "./layout.ts";

/** A run of bytes in the block, and the source of what it takes from `row`. */
interface Lane {
  /** The name and type, before a column's first lane. */
  readonly heading: Uint8Array;
  readonly source: string;
  open(): NativeColumn;
}

/** Puts the changes from row `at` on, and gives the next free row. */
type Fill = (
  columns: readonly NativeColumn[],
  at: number,
  changes: readonly Change[],
  version: number,
) => number;

export interface BlockFormat {
  readonly columnCount: number;
  readonly lanes: readonly Lane[];
  readonly fill: Fill;
}

/** One table's rows of one flush, held as the bytes that will be sent. */
export class Block {
  rows = 0;
  readonly #columns: NativeColumn[];

  constructor(private readonly format: BlockFormat) {
    this.#columns = format.lanes.map((lane) => lane.open());
  }

  add(version: number, changes: readonly Change[]): void {
    const rowsMax = changes.reduce((sum, { before, after }) => sum + (before && after ? 2 : 1), this.rows);
    for (const column of this.#columns) column.reserve(rowsMax);
    this.rows = this.format.fill(this.#columns, this.rows, changes, version);
  }

  encode(): Buffer {
    const { lanes, columnCount } = this.format;
    const head = new Bytes().varint(columnCount).varint(this.rows).written;
    const body = this.#columns.flatMap((column, at) => [
      (lanes[at] as Lane).heading,
      ...column.encode(this.rows),
    ]);
    return Buffer.concat(
      [head, ...body].map(
        ({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength),
      ),
    );
  }
}

/** A row that is deleted, or moves in time, leaves a tombstone at its old place, with only its time and key. */
export function blockFormat(table: TableSchema, layout: Layout): BlockFormat {
  const { columns, time } = table;
  const names = Object.keys(columns);
  const sortKey = sortKeyOf(table);
  const lanes = lanesOf(table, layout);
  const fill = generate<Fill>(
    `([${lanes.map((_, index) => `column${index}`)}], at, changes, version) => {
      for (let next = 0, buried = false; next < changes.length; at++) {
        const { before, after } = changes[next];
        const deleted = !buried && before !== null && (after === null ${time ? `|| before.${time} !== after.${time}` : ""});
        const row = deleted ? ${objectSource(names, (name) => (sortKey.includes(name) ? `before.${name}` : "null"))} : after;
        ${lanes.map(({ source }, index) => `column${index}.put(at, ${source});`).join("\n")}
        buried = deleted && after !== null;
        if (!buried) next++;
      }
      return at;
    }`,
  );
  return { columnCount: names.length + 2, lanes, fill };
}

function lanesOf(table: TableSchema, layout: Layout): Lane[] {
  const headed = (name: string, type: string): Uint8Array => new Bytes().text(name).text(type).written;
  const own = Object.entries(table.columns).flatMap(([name, type]): Lane[] => {
    const stored = layout.typeOf(table, name);
    const heading = headed(name, stored);
    const values = {
      source: `row.${name} ?? ${name === table.time ? UNTIMED_MS : null}`,
      open: () => columnOf(type),
    };
    if (!stored.startsWith("Nullable")) return [{ ...values, heading }];
    const nulls = { heading, source: `row.${name} == null`, open: () => new Flags() };
    return [nulls, { ...values, heading: new Uint8Array() }];
  });
  return [
    ...own,
    { heading: headed("_batch", "UInt64"), source: "version", open: () => new Integers() },
    { heading: headed("_deleted", "UInt8"), source: "deleted", open: () => new Flags() },
  ];
}
