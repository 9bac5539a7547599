import type { Decoded } from "../layering/mod.ts";
import type { SplitNode } from "../model/mod.ts";
import type { Change } from "../rows/mod.ts";

/**
 * The rows of each split, with a record that came twice in this batch taken once. A repeat in a later
 * batch needs no state: it replaces its own rows in the sink, and wins nothing in a dedup or a join.
 */
export function distinctEvents(batch: readonly Decoded[]): Map<SplitNode, Change[]> {
  const repeated = repeatedIds(batch);
  const changes = new Map<SplitNode, Change[]>();
  const taken = new Map<SplitNode, Set<string>>();
  for (const decoded of batch) {
    for (const [split, rows] of decoded.events) {
      const output = changes.getOrInsert(split, []);
      const keys = taken.getOrInsert(split, new Set());
      for (const row of rows) {
        if (repeated.size > 0 && repeated.has(row.event_id)) {
          const key = `${row.event_id} ${row.event_index}`;
          if (keys.has(key)) continue;
          keys.add(key);
        }
        output.push({ before: null, after: row });
      }
    }
  }
  return changes;
}

/** Sorting unboxed integers is cheaper than hashing boxed ones. */
function repeatedIds(batch: readonly Decoded[]): Set<unknown> {
  const ids = BigUint64Array.from(batch.flatMap((decoded) => decoded.eventIds)).sort();
  const halves = new Uint32Array(ids.buffer);
  const repeated = new Set<unknown>();
  for (let at = 2; at < halves.length; at += 2) {
    if (halves[at] === halves[at - 2] && halves[at + 1] === halves[at - 1]) repeated.add(ids[at / 2]);
  }
  return repeated;
}
