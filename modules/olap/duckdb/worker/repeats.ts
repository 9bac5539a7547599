// DuckDB takes a transaction's row groups over as they are only if it has deleted none of their rows. Otherwise it copies
// them all, and writes them to its log too, for twice the work. So rows that the same transaction replaces are left out.
import type { TableSchema } from "../../../model/mod.ts";
import { type Block, roomFor, type Strip, stripsOf } from "../protocol.ts";

/** Takes out of these blocks, in place, each row whose key comes again. It may leave some. */
export function dropRepeats(table: TableSchema, blocks: readonly Block[]): void {
  const strips = stripsOf(table);
  const names = Object.keys(table.columns);
  const keyStrips = strips.filter(({ column }) => table.key.includes(names[column] as string));
  if (blocks.some(({ longTexts }) => keyStrips.some(({ column }) => longTexts[column]?.length))) return;
  const isRepeated = repeatsAmong(keysIn(blocks, keyStrips), wordsIn(keyStrips));
  let first = 0;
  for (const block of blocks) {
    const own = isRepeated.subarray(first, first + block.count);
    first += block.count;
    if (own.includes(1)) leaveOut(block, own, strips);
  }
}

const wordsIn = (strips: readonly Strip[]): number => strips.reduce((sum, { bytes }) => sum + bytes / 4, 0);

/** The words of each row's key, row after row. */
function keysIn(blocks: readonly Block[], strips: readonly Strip[]): Int32Array {
  const keyWords = wordsIn(strips);
  const keys = new Int32Array(keyWords * blocks.reduce((rows, { count }) => rows + count, 0));
  let start = 0;
  for (const { count, data } of blocks) {
    let place = start;
    for (const { offset, bytes } of strips) {
      const [cells, width] = [new Int32Array(data, offset * roomFor(count)), bytes / 4];
      for (let word = 0; word < width; word++, place++)
        for (let row = 0; row < count; row++)
          keys[place + row * keyWords] = cells[row * width + word] as number;
    }
    start += count * keyWords;
  }
  return keys;
}

/** Flags each row that has the key of a later one. */
function repeatsAmong(keys: Int32Array, keyWords: number): Uint8Array {
  const isRepeated = new Uint8Array(keys.length / keyWords);
  const mask = 2 ** Math.ceil(Math.log2(2 * isRepeated.length)) - 1;
  /** Open addressing: where a key ends in `keys`, or 0. */
  const slots = new Int32Array(mask + 1);
  const seed = Math.random() * 2 ** 31;
  for (let end = keys.length; end > 0; end -= keyWords) {
    let hash = seed;
    for (let back = keyWords; back > 0; back--) {
      hash = Math.imul(hash ^ (keys[end - back] as number), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    let slot = hash & mask;
    for (; slots[slot] !== 0; slot = (slot + 1) & mask) {
      let back = keyWords;
      while (back > 0 && keys[end - back] === keys[(slots[slot] as number) - back]) back--;
      if (back === 0) break;
    }
    if (slots[slot] === 0) slots[slot] = end;
    else isRepeated[end / keyWords - 1] = 1;
  }
  return isRepeated;
}

function leaveOut(block: Block, isLeftOut: Uint8Array, strips: readonly Strip[]): void {
  const runs: { from: number; to: number; place: number }[] = [];
  let kept = 0;
  for (let from = 0, to = 0; from < block.count; from = to + 1) {
    to = isLeftOut.indexOf(1, from);
    if (to === -1) to = block.count;
    if (to > from) runs.push({ from, to, place: kept });
    kept += to - from;
  }
  const data = new Uint8Array(block.data);
  for (const { offset, bytes } of strips) {
    const [was, is] = [offset * roomFor(block.count), offset * roomFor(kept)];
    for (const { from, to, place } of runs)
      data.copyWithin(is + place * bytes, was + from * bytes, was + to * bytes);
  }
  block.count = kept;
  block.longTexts = block.longTexts.map((texts) => {
    const moved: (number | string)[] = [];
    for (let at = 0, run = 0; at < texts.length; at += 2) {
      const row = texts[at] as number;
      if (isLeftOut[row]) continue;
      while ((runs[run]?.to as number) <= row) run++;
      const { from, place } = runs[run] as (typeof runs)[number];
      moved.push(row - from + place, texts[at + 1] as string);
    }
    return moved;
  });
}
