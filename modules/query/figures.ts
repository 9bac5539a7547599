// Measures as functions of what sinks can total. They are exact fractions until their one rounding.
import type { ColumnType, Cube, Value } from "../model/mod.ts";
import type { Total } from "./plan.ts";

/** A total of one cube, and which of its rows go into each period. */
export interface Term {
  readonly cube: Cube;
  readonly total: Total;
  readonly over: "period" | "runningTotal" | "closing";
  readonly previous: boolean;
}

export type Fraction = readonly [numerator: bigint, denominator: bigint];

/** A measure that a query names. */
export interface Figure {
  readonly name: string;
  readonly type: ColumnType;
  readonly terms: readonly Term[];
  exact(read: (term: Term) => Fraction | null): Fraction | null;
}

const CHANGE_TYPE: ColumnType = { kind: "decimal", scale: 4 };

export function figureOf(term: Term): Figure {
  return { name: term.total.name, type: term.total.type, terms: [term], exact: (read) => read(term) };
}

export function ratioOf(name: string, type: ColumnType, top: Figure, bottom: Figure): Figure {
  return combined(name, type, top, bottom, ([a, b], [c, d]) => [a * d, b * c]);
}

/** The difference, as a share of the earlier value's size. */
export function changeOf(name: string, later: Figure, earlier: Figure): Figure {
  return combined(name, CHANGE_TYPE, later, earlier, ([a, b], [c, d]) => [a * d - c * b, b * size(c)]);
}

/** Denominators are kept positive, and one of 0 gives null. */
function combined(
  name: string,
  type: ColumnType,
  first: Figure,
  second: Figure,
  combine: (first: Fraction, second: Fraction) => Fraction,
): Figure {
  const exact: Figure["exact"] = (read) => {
    const [a, b] = [first.exact(read), second.exact(read)];
    const [top, bottom] = a && b ? combine(a, b) : [0n, 0n];
    return bottom === 0n ? null : [bottom < 0n ? -top : top, size(bottom)];
  };
  return { name, type, terms: [...first.terms, ...second.terms], exact };
}

export function fractionOf(units: Value, scale: number): Fraction | null {
  return units === null ? null : [BigInt(units), 10n ** BigInt(scale)];
}

/** To whole units of 10^-scale, with halves away from zero. */
export function rounded(fraction: Fraction | null, scale: number): Value {
  if (fraction === null) return null;
  const [top, bottom] = fraction;
  const units = (2n * size(top) * 10n ** BigInt(scale) + bottom) / (2n * bottom);
  return narrowed(top < 0n ? -units : units);
}

/** As sinks give totals: a number, wherever that is exact. */
export function narrowed(units: bigint): number | bigint {
  return Number.isSafeInteger(Number(units)) ? Number(units) : units;
}

const size = (value: bigint): bigint => (value < 0n ? -value : value);
