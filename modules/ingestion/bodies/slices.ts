import type { RawRecord } from "../record.ts";

const SLICE_CHARS = 2 ** 20;
const SLICE_RECORDS = 5000;

/** A body is checked and logged in slices, so that a large one neither blocks queries nor fills memory. */
export function* slicesOf(records: Iterable<RawRecord>): Generator<RawRecord[]> {
  let slice: RawRecord[] = [];
  let chars = 0;
  for (const record of records) {
    chars += record.text.length;
    if (slice.push(record) < SLICE_RECORDS && chars < SLICE_CHARS) continue;
    yield slice;
    [slice, chars] = [[], 0];
  }
  if (slice.length > 0) yield slice;
}
