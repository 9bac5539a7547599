import { isDeepStrictEqual } from "node:util";
import type { Recipe, TableRecipe } from "./recipe.ts";

/** What makes the rows of one recipe differ from another's, as sentences without their full stop. None if nothing does. */
export function changesBetween(old: Recipe, now: Recipe): string[] {
  const named = ({ databases }: Recipe): string => databases.join() || "unset";
  const builders = ({ shards }: Recipe): string =>
    shards ? `a group with ${shards} shards` : "a process in no group";
  const changes = [
    old.engine !== now.engine && "This version of Freshet builds tables in another way",
    old.timezone !== now.timezone && `The time zone was ${old.timezone}, and is ${now.timezone}`,
    named(old) !== named(now) && `FRESHET_DATABASES was ${named(old)}, and is ${named(now)}`,
    old.shards !== now.shards && `They were built by ${builders(old)}, and are wanted by ${builders(now)}`,
    ...new Set([now, old].flatMap(({ tables }) => Object.keys(tables)))
      .values()
      .flatMap((name) => changesOf(name, old.tables[name], now.tables[name])),
  ].filter((change) => change !== false);
  return changes.length === 0 && old.structure !== now.structure ? ["The tables share other steps"] : changes;
}

/** Whether the state and tables of one could go on under the other. */
export function differOnlyInRules(old: Recipe, now: Recipe): boolean {
  return isDeepStrictEqual({ ...old, tables: null }, { ...now, tables: null });
}

function changesOf(table: string, old: TableRecipe | undefined, now: TableRecipe | undefined): string[] {
  if (!old) return [`${table} is new`];
  if (!now) return [`${table} is no longer stored`];
  if (old.structure === now.structure && old.rules === now.rules && isDeepStrictEqual(old.schema, now.schema))
    return [];
  const columns = Object.keys({ ...now.columns, ...old.columns }).flatMap((column) => {
    const [before, after] = [old, now].map(({ columns }) =>
      Object.hasOwn(columns, column) ? columns[column] : null,
    );
    if (before === after) return [];
    return `${table}.${column} ${before === null ? "is new" : after === null ? "is gone" : "has changed"}`;
  });
  if (columns.length > 0) return columns;
  return [`${old.structure === now.structure ? "A rule" : "A step"} behind ${table} has changed`];
}
