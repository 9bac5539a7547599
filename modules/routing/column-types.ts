import type { Column } from "../model/mod.ts";
import { code, date, decimal, flag, id, integer, label, money, text, time, timestamp } from "../model/mod.ts";
import { suggest } from "../query/mod.ts";
import { invalid } from "./errors.ts";

export const SCALE_MAX = 9;

const COLUMNS = new Map<string, () => Column>(
  Object.entries({ id, code, text, label, integer, money, flag, time, timestamp, date }),
);

/** What SQL and JSON call them. */
const SYNONYMS: readonly (readonly [RegExp, string])[] = [
  [/^(string|(var)?char|(tiny|medium|long)text|enum)$/, "text"],
  [/^(tiny|small|medium|big)?int$|^long$/, "integer"],
  [/^bool(ean)?$/, "flag"],
  [/^datetime$/, "time"],
  [/^(number|numeric|float|double)$/, "decimal"],
];

/** A type as a description names it, from one as somebody wrote it. `decimal` alone leaves its places open. */
export function typeNamed(written: string, column: string): string {
  const [, word = "", first, second] =
    /^([a-z]+) ?(?:\((\d+)(?:, ?(\d+))?\))?(?: unsigned)?$/.exec(written.trim().toLowerCase()) ?? [];
  const name = SYNONYMS.find(([pattern]) => pattern.test(word))?.[1] ?? word;
  if (COLUMNS.has(name) || (name === "decimal" && first === undefined)) return name;
  if (name !== "decimal")
    invalid(
      `${column} cannot have the type "${written}". ${suggest(written, [...COLUMNS.keys(), "decimal(4)"])}`,
    );
  const scale = Number(second ?? first);
  if (scale > SCALE_MAX)
    invalid(`${column} may have at most ${SCALE_MAX} decimal places: write decimal(2) for two, or use text`);
  return decimalOf(scale);
}

export const decimalOf = (scale: number): string => (scale === 2 ? "money" : `decimal(${scale})`);

export const isTime = (type: string): boolean => type === "time" || type === "timestamp";

export function columnOf(type: string): Column {
  return COLUMNS.get(type)?.() ?? decimal(Number(type.slice("decimal(".length, -1)));
}
