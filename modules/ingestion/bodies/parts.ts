import type { Buffer } from "node:buffer";
import type { RawRecord } from "../record.ts";
import { withoutBom } from "./body.ts";
import { Contents } from "./contents.ts";
import { csvRecords } from "./csv-records.ts";
import { respeller } from "./json-names.ts";
import { jsonParts, jsonRecords, type Part, recordsIn } from "./json-records.ts";
import type { Layout } from "./layout.ts";
import type { ReadingOptions } from "./options.ts";
import { RowKeys } from "./row-keys.ts";
import { slicesOf } from "./slices.ts";
import { encodingOf } from "./text.ts";

export type Slices = AsyncIterable<RawRecord[]> | Iterable<RawRecord[]>;

/** The records in a file or a body. With a layout they are bare rows of that table, in JSON or CSV. */
export async function* partsOf(
  contents: Contents,
  layout: Layout | null,
  options: ReadingOptions,
): AsyncGenerator<Part> {
  if (!layout) return yield* jsonParts(contents.utf8());
  const parts = contents.looksLikeJson ? jsonRows(contents, layout) : csvRecords(contents, layout, options);
  if (!layout.keyless) return yield* parts;
  using keys = new RowKeys(layout);
  for await (const part of parts)
    for (const slice of slicesOf(part)) yield slice.map((record) => keys.add(record));
}

async function* jsonRows(contents: Contents, layout: Layout): AsyncGenerator<RawRecord[]> {
  const respelled = respeller(layout);
  for await (const part of jsonParts(contents.utf8()))
    for (const slice of slicesOf(recordsIn(part))) yield slice.map(respelled);
}

/** One JSON row, as a file with no other would give it. */
export function loneRow(record: RawRecord, layout: Layout): RawRecord {
  const row = respeller(layout)(record);
  if (!layout.keyless) return row;
  using keys = new RowKeys(layout);
  return keys.add(row);
}

/** The records of an inflated body, in slices for the intake. */
export async function* slicesOfBody(
  body: Buffer,
  layout: Layout | null,
  options: ReadingOptions,
): AsyncGenerator<RawRecord[]> {
  if (!layout && encodingOf(body, options.encoding) === "utf-8")
    return yield* slicesOf(jsonRecords(withoutBom(body)));
  const contents = await Contents.of(body, options.encoding);
  // Before any row is taken, so that a wrong encoding refuses them all.
  if (!contents.looksLikeJson) await contents.digest();
  for await (const part of partsOf(contents, layout, options)) yield* slicesOf(recordsIn(part));
}
