import type { ColumnType, Row, Value } from "./column.ts";
import { checkName, ModelError, pick } from "./errors.ts";
import { familyOf, listOf, type Name } from "./picks.ts";
import type { Table, TableSpec } from "./table.ts";

/** The rows with these values, or with any of a list. */
export type Where<R> = { readonly [Column in keyof R]?: R[Column] | readonly NonNullable<R[Column]>[] };

/** A figure for each value of a column: a sum less others, or a count. A row with null in `by` or `sum` is left out. */
export interface KeyedTotal {
  readonly table: TableSpec;
  readonly by: string;
  readonly where: Readonly<Record<string, Value | readonly Value[] | undefined>>;
  readonly sum: string | null;
  readonly less: readonly string[];
}

export interface CheckOptions {
  readonly description?: string;
  /** How long an offence must stand before it is a failure, and not a record on its way. 60 by default. */
  readonly graceSeconds?: number;
}

export interface KeyCheckOptions extends CheckOptions {
  /** Looks only at the rows of today and this many days before. All by default. */
  readonly days?: number;
}

interface Declared extends Required<CheckOptions> {
  readonly name: string;
  readonly tables: readonly TableSpec[];
}

/** A rule that each key of `left` must keep. */
export type KeyCheck = Declared & { readonly left: KeyedTotal; readonly days: number | null } & (
    | { readonly rule: "filled"; readonly column: string }
    | { readonly rule: "references"; readonly right: KeyedTotal }
    | { readonly rule: "agree"; readonly right: KeyedTotal; readonly tolerance: number }
  );

export interface TimeCheck extends Declared {
  readonly rule: "timely";
  readonly table: TableSpec;
  readonly time: string;
  readonly withinSeconds: number;
}

/** Something that must hold of the stored rows. */
export type Check = KeyCheck | TimeCheck;

export interface TotalOptions<R> {
  readonly by: Name<R>;
  /** With none, rows are counted. */
  readonly sum?: Name<R>;
  /** Columns whose sums are taken off. */
  readonly less?: Name<R> | readonly Name<R>[];
  readonly where?: Where<R>;
}

/** One side of `agree`. */
export function totalOf<R extends Row>(table: Table<R>, options: NoInfer<TotalOptions<R>>): KeyedTotal {
  const { by, sum = null, where = {} } = options;
  const total = { table, by, where, sum, less: listOf(options.less ?? []) };
  const user = `a check of ${table.name}`;
  for (const column of [by, ...Object.keys(where)]) pick(table.columns, column, user);
  for (const column of [...listOf(sum ?? []), ...total.less]) {
    const { kind, scale = 0 } = pick(table.columns, column, user);
    if ((kind !== "integer" && kind !== "decimal") || scale !== scaleOf(total))
      throw new ModelError(`Cannot add up "${column}" in ${user}: that takes numbers of one scale`);
  }
  return total;
}

/** Completeness: no row is an orphan. Each value of `on` is the key of a row in `to`. */
export function references<R extends Row, To extends Row>(
  name: string,
  table: Table<R>,
  options: KeyCheckOptions &
    NoInfer<{ readonly on: Name<R>; readonly where?: Where<R> }> & { readonly to: Table<To> },
): Check {
  const { on, where, to } = options;
  const [key, another] = to.key.filter((column) => !to.node.carried.includes(column));
  if (!key || another) throw new ModelError(`Cannot check ${name}: ${to.name} needs a key of one column`);
  const [left, right] = [totalOf(table, { by: on, where }), totalOf(to, { by: key })];
  const usual = `Each ${on} in ${table.name} is in ${to.name}`;
  return { ...keyed(name, usual, options, left, right), rule: "references", right };
}

/** Completeness: a column is never null. One that is looked up may be, where there is no value to look up. */
export function filled<R extends Row>(
  name: string,
  table: Table<R>,
  options: KeyCheckOptions & NoInfer<{ readonly column: Name<R>; readonly where?: Where<R> }>,
): Check {
  const { column } = options;
  const by = table.lookups.find(({ take }) => Object.hasOwn(take, column))?.on ?? (table.key[0] as string);
  const left = totalOf(table, { by, where: { ...options.where, [column]: null } as Where<R> });
  return {
    ...keyed(name, `Each row of ${table.name} has its ${column}`, options, left),
    rule: "filled",
    column,
  };
}

/** Accuracy: two totals are the same for every key, to within `tolerance` of their smallest unit. */
export function agree(
  name: string,
  left: KeyedTotal,
  right: KeyedTotal,
  { tolerance = 0, ...options }: KeyCheckOptions & { readonly tolerance?: number } = {},
): Check {
  if (scaleOf(left) !== scaleOf(right))
    throw new ModelError(`Cannot check ${name}: its totals differ in scale`);
  requireAmounts(name, { tolerance });
  const usual = `${left.table.name} and ${right.table.name} agree for each ${left.by}`;
  return { ...keyed(name, usual, options, left, right), rule: "agree", right, tolerance };
}

/** Timeliness: the table's newest row, by its own time, is no older than this. */
export function timely(
  name: string,
  table: TableSpec,
  { withinSeconds, ...options }: CheckOptions & { readonly withinSeconds: number },
): Check {
  if (table.time === null) throw new ModelError(`Cannot check ${name}: ${table.name} has no time`);
  requireAmounts(name, { withinSeconds });
  const usual = `${table.name} has a row from the last ${withinSeconds} s`;
  return {
    ...declared(name, usual, options, [table]),
    rule: "timely",
    table,
    time: table.time,
    withinSeconds,
  };
}

export function scaleOf({ table, sum }: KeyedTotal): number {
  return table.columns[sum ?? ""]?.scale ?? 0;
}

function keyed(
  name: string,
  usual: string,
  options: KeyCheckOptions,
  left: KeyedTotal,
  right = left,
): Pick<KeyCheck, keyof Declared | "left" | "days"> {
  const family = ({ table, by }: KeyedTotal): string => familyOf(table.columns[by] as ColumnType);
  if (family(left) !== family(right))
    throw new ModelError(`Cannot check ${name}: ${left.by} and ${right.by} differ in type`);
  const { days = null } = options;
  requireAmounts(name, { days: days ?? 0 });
  if (days !== null && left.table.time === null)
    throw new ModelError(`Cannot keep ${name} to some days: ${left.table.name} has no time`);
  return { ...declared(name, usual, options, [...new Set([left.table, right.table])]), left, days };
}

function declared(
  name: string,
  usual: string,
  options: CheckOptions,
  tables: readonly TableSpec[],
): Declared {
  const { description = usual, graceSeconds = 60 } = options;
  checkName(name, "check");
  requireAmounts(name, { graceSeconds });
  return { name, description, graceSeconds, tables };
}

function requireAmounts(check: string, amounts: Record<string, number>): void {
  for (const [option, amount] of Object.entries(amounts)) {
    if (!Number.isInteger(amount) || amount < 0)
      throw new ModelError(`Cannot check ${check}: ${option} must be a whole number, got ${amount}`);
  }
}
