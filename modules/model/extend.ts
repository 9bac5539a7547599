import type { Cube } from "./cube.ts";
import { ModelError } from "./errors.ts";
import { type Model, type ModelOptions, model } from "./model.ts";
import { inputsOf, type Node } from "./node.ts";
import { type Replacement, stepOf } from "./replace.ts";
import { Table, type TableSpec } from "./table.ts";

export interface ExtendOptions extends ModelOptions {
  readonly replace?: readonly Replacement[];
  /** Tables whose rows stay when the source deletes them, as do those of every table that they are built from. */
  readonly keepDeleted?: readonly TableSpec[];
  /** The names of checks, and the paths of reports, to leave out. */
  readonly without?: readonly string[];
}

/**
 * A model with more in it, or with other rows under its tables. Lists are added to the base's. A report or a check takes the place
 * of its namesake, and so does a cube, unless both are of one table: then it adds its members.
 */
export function extend(
  base: Model,
  { replace = [], keepDeleted = [], without = [], ...added }: ExtendOptions,
): Model {
  let draft = { base: trimmed(base, without), added, replace, keepDeleted };
  for (const at of replace.keys()) {
    const { target, from, picks } = draft.replace[at] as Replacement;
    if (!draft.base.nodes.includes(target))
      throw new ModelError(
        `Cannot replace ${"name" in target ? target.name : "a stream"}: it is not in the model`,
      );
    // The new rows may be made from the old ones.
    const own = target.kind === "table" ? substituted(from, [[target, target.input]]) : from;
    draft = substituted(draft, [
      [from, own],
      [target, stepOf({ target, from: own, picks })],
    ]);
  }
  const views = draft.keepDeleted.flatMap(({ node }) => currentViewsUnder(node));
  draft = substituted(
    draft,
    views.map((view) => [view, { ...view, view: "keepDeleted" }]),
  );
  return model(merged(draft.base, draft.added));
}

function trimmed(base: Model, without: readonly string[]): Model {
  const known = [...base.checks.map(({ name }) => name), ...base.reports.map(({ path }) => path)];
  const unknown = without.find((name) => !known.includes(name));
  if (unknown)
    throw new ModelError(`Cannot leave out ${unknown}: the checks and reports are ${known.join(", ")}`);
  return {
    ...base,
    checks: base.checks.filter(({ name }) => !without.includes(name)),
    reports: base.reports.filter(({ path }) => !without.includes(path)),
  };
}

function merged(base: Model, added: ModelOptions): ModelOptions {
  const cubes = new Map(base.cubes.map((cube) => [cube.name, cube]));
  for (const cube of added.cubes ?? []) cubes.set(cube.name, widened(cubes.get(cube.name), cube));
  return {
    ...base,
    ...added,
    tables: [...base.tables, ...(added.tables ?? [])],
    cubes: [...cubes.values()],
    reports: overlaid(base.reports, added.reports, "path"),
    bareReports: overlaid(base.bareReports, added.bareReports, "path"),
    checks: overlaid(base.checks, added.checks, "name"),
    retentionDays: { ...base.retentionDays, ...added.retentionDays },
  };
}

function overlaid<T>(base: readonly T[], added: readonly T[] | undefined, name: keyof T): T[] {
  return [...base.filter((item) => !added?.some((own) => own[name] === item[name])), ...(added ?? [])];
}

function widened(before: Cube | undefined, cube: Cube): Cube {
  if (before?.table !== cube.table) return cube;
  const both = <Part extends "dimensions" | "measures" | "bridges" | "hierarchies" | "where">(
    part: Part,
  ): Cube[Part] => ({ ...before[part], ...cube[part] });
  return {
    ...before,
    dimensions: both("dimensions"),
    measures: both("measures"),
    bridges: both("bridges"),
    hierarchies: both("hierarchies"),
    where: both("where"),
    rollups: [...before.rollups, ...cube.rollups],
  };
}

function currentViewsUnder(node: Node): Node[] {
  return node.kind === "sourceTable" && node.view === "current"
    ? [node]
    : inputsOf(node).flatMap(currentViewsUnder);
}

/** Copies just the declarations that lead to one of these steps, so that whatever was shared still is. */
function substituted<T>(root: T, swaps: readonly (readonly [Node, object])[]): T {
  const copies = new Map<unknown, unknown>(swaps);
  const copy = (value: unknown): unknown => {
    if (typeof value !== "object" || value === null) return value;
    const prototype = Object.getPrototypeOf(value);
    if (![Object.prototype, Array.prototype, Table.prototype].includes(prototype)) return value;
    return copies.getOrInsertComputed(value, () => {
      const changed = Object.entries(value).filter(([, part]) => !Object.is(copy(part), part));
      if (changed.length === 0) return value;
      const parts = Object.fromEntries(changed.map(([name, part]) => [name, copy(part)]));
      return Object.assign(Array.isArray(value) ? [] : Object.create(prototype), value, parts);
    });
  };
  return copy(root) as T;
}
