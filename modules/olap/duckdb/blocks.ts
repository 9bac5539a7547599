import type { Row, TableSchema } from "../../model/mod.ts";
import { type Change, generate, getter } from "../../rows/mod.ts";
import { type Times, versionOf } from "./layout.ts";
import { type Block, NULL_LENGTH, NULL_WORD, roomFor, STRING_BYTES, stripsOf } from "./protocol.ts";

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
  const strips = stripsOf(table);
  const columns = Object.entries(table.columns);
  const rowBytes = strips.reduce((sum, { bytes }) => sum + bytes, 0);
  const declarations = strips.map(({ type, offset }, index) => {
    const view = { BIGINT: "Float64Array", UBIGINT: "BigUint64Array" }[type as string] ?? "Int32Array";
    return `const strip${index} = new ${view}(data, ${offset} * room, ${type === "VARCHAR" ? STRING_BYTES / 4 : 1} * count);`;
  });
  const stores = strips.map(({ type, column }, index) => {
    const [name, { repeats = false } = {}] = columns[column] ?? [];
    const [strip, value] = [`strip${index}`, `row.${name}`];
    if (name === undefined) return `${strip}[at] = after ? version : version + 1;`;
    if (type === "VARCHAR") return `layText(${value} ?? null, ${strip}, at, longTexts[${column}]);`;
    if (type === "UBIGINT") return `${strip}[at] = ${value} ?? 0n;`;
    if (type === "NULLS") return `if (${value} == null) ${strip}[at] = ${NULL_WORD};`;
    const absent = type === "BIGINT" ? NaN : NULL_WORD;
    return `${strip}[at] = ${value} == null ? ${absent} : ${repeats ? "codeOf" : "+"}(${value});`;
  });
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
    const longTexts = columns.map(() => []);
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
