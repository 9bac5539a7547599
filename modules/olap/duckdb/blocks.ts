import type { Row, TableSchema } from "../../model/mod.ts";
import { type Change, generate, getter } from "../../rows/mod.ts";
import { storedType, type Times, versionOf } from "./layout.ts";
import { type Block, NULL_LENGTH, NULL_WORD, roomFor, STRING_BYTES, WIDTHS } from "./protocol.ts";

export type CodeOf = (label: string) => number;

type Fill = (
  changes: readonly Change[],
  data: ArrayBuffer,
  longTexts: Block["longTexts"],
  codeOf: CodeOf,
  version: number,
) => void;

/** Lays a table's changes out by column, touching each row once. A delete becomes a tombstone. */
export function blockMaker(
  table: TableSchema,
): (batch: number, changes: readonly Change[], codeOf: CodeOf) => Block {
  const declarations: string[] = [];
  let rowBytes = 0;
  const column = (view: string, bytes: number): string => {
    const name = `column${declarations.length}`;
    declarations.push(
      `const ${name} = new ${view}(data, ${rowBytes} * room, ${bytes / (view === "Int32Array" ? 4 : 8)} * count);`,
    );
    rowBytes += bytes;
    return name;
  };
  const stores = Object.entries(table.columns).map(([name, type], index) => {
    const stored = storedType(type);
    if (stored === "VARCHAR")
      return `layText(row.${name} ?? null, ${column("Int32Array", STRING_BYTES)}, at, longTexts[${index}]);`;
    if (stored === "UBIGINT")
      return `${column("BigUint64Array", 8)}[at] = row.${name} ?? 0n;
        if (row.${name} == null) ${column("Int32Array", 4)}[at] = ${NULL_WORD};`;
    const [view, absent] = stored === "BIGINT" ? ["Float64Array", NaN] : ["Int32Array", NULL_WORD];
    const value = `${type.repeats ? "codeOf" : "+"}(row.${name})`;
    return `${column(view, WIDTHS[stored])}[at] = row.${name} == null ? ${absent} : ${value};`;
  });
  stores.push(`${column("Float64Array", 8)}[at] = after ? version : version + 1;`);
  const fill = generate<Fill>(
    `(changes, data, longTexts, codeOf, version) => {
      const count = changes.length, room = roomFor(count);
      ${declarations.join("\n")}
      for (let at = 0; at < count; at++) {
        const { before, after } = changes[at];
        const row = after ?? before;
        ${stores.join("\n")}
      }
    }`,
    { layText, roomFor },
  );
  const timesIn = timesFinder(table);

  return (batch, changes, codeOf) => {
    const data = new ArrayBuffer(rowBytes * roomFor(changes.length));
    const longTexts = stores.map(() => []);
    fill(changes, data, longTexts, codeOf, versionOf(batch));
    return { table: table.name, batch, count: changes.length, data, longTexts, replaces: timesIn(changes) };
  };
}

function layText(text: string | null, words: Int32Array, at: number, longTexts: (number | string)[]): void {
  const slot = at * (STRING_BYTES / 4);
  if (text === null) {
    words[slot] = NULL_LENGTH;
    return;
  }
  let bits = text.length > STRING_BYTES - 4 ? 0x80 : 0;
  let word = 0;
  for (let index = 0; bits < 0x80 && index < text.length; index++) {
    const char = text.charCodeAt(index);
    bits |= char;
    word = (index & 3 ? word : 0) | (char << (8 * (index & 3)));
    words[slot + 1 + (index >> 2)] = word;
  }
  if (bits < 0x80) words[slot] = text.length;
  else longTexts.push(at, text);
}

function timesFinder({ time, events }: TableSchema): (changes: readonly Change[]) => Times | null {
  const timeOf = (time === null ? () => null : getter(time)) as (row: Row) => number | null;
  return (changes) => {
    const times = { fromMs: Infinity, toMs: -Infinity, untimed: false };
    for (const { before, after } of changes) {
      const maybeStored = events ? (before ?? after) : before;
      const timeMs = maybeStored ? timeOf(maybeStored) : NaN;
      if (timeMs === null) times.untimed = true;
      else {
        if (timeMs < times.fromMs) times.fromMs = timeMs;
        if (timeMs > times.toMs) times.toMs = timeMs;
      }
    }
    return times.untimed || times.fromMs <= times.toMs ? times : null;
  };
}

export function bytesIn({ data, longTexts }: Block): number {
  let bytes = data.byteLength;
  for (const texts of longTexts)
    for (let at = 1; at < texts.length; at += 2) bytes += (texts[at] as string).length;
  return bytes;
}
