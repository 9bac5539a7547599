import type { ColumnKind, Columns, ColumnType, Computed, Value } from "./column.ts";
import { checkName, pick } from "./errors.ts";
import type { Picks, Shape } from "./node.ts";

export type Name<R> = keyof R & string;

/** Each entry names a column of `From`, or computes one from `Args`. */
export type PicksOf<From, Args extends unknown[]> = Record<string, Name<From> | Computed<Args>>;

export type Picked<From, P> = {
  [Output in keyof P]: P[Output] extends keyof From
    ? From[P[Output]]
    : P[Output] extends Computed<never, infer V>
      ? V
      : never;
};

export type Merged<Base, Added> = {
  [Column in keyof Base | keyof Added]: Column extends keyof Added
    ? Extract<Added[Column], Value>
    : Column extends keyof Base
      ? Extract<Base[Column], Value>
      : never;
};

export type Nullable<R> = { [Column in keyof R]: R[Column] | null };

export function typesOfPicks(picks: Picks, from: Shape, user: string): Record<string, ColumnType> {
  return mapColumns(picks, (picked) =>
    typeof picked === "string" ? pick(from.columns, picked, user) : picked.type,
  );
}

export function typesOf(columns: Columns): Record<string, ColumnType> {
  return mapColumns(columns, (column) => column.type);
}

/** Picks that keep these columns under their own names. */
export function keeping(names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, name]));
}

/** Ids and text may be compared with each other. Any other kind, only with its own. */
export function familyOf({ kind }: ColumnType): ColumnKind {
  return kind === "text" ? "id" : kind;
}

export function listOf<T extends string>(names: T | readonly T[]): readonly T[] {
  return typeof names === "string" ? [names] : names;
}

function mapColumns<T>(
  columns: Readonly<Record<string, T>>,
  typeOf: (column: T) => ColumnType,
): Record<string, ColumnType> {
  for (const name of Object.keys(columns)) checkName(name, "column");
  return Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, typeOf(column)]));
}
