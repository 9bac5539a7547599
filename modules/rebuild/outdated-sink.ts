import { isDeepStrictEqual } from "node:util";
import type { TableSchema } from "../model/mod.ts";
import type { Sink } from "../olap/mod.ts";
import { type Condition, columnsOf, type Plan, QueryError } from "../query/mod.ts";
import type { Recipe } from "./recipe.ts";

const refuse = (): Promise<never> => Promise.reject(new Error("Outdated tables must not be written to"));

/** Lets today's model ask the tables that an earlier recipe built, as far as they have what it names. */
export function outdatedSink(sink: Sink, { tables }: Recipe, outlook: () => string): Sink {
  const schemas = new Map(Object.entries(tables).map(([name, { schema }]) => [name, schema]));
  const lack = (what: string): never => {
    throw new QueryError("outdated", `The tables were built before the model had ${what}. ${outlook()}`);
  };

  function stored(plan: Plan): Plan {
    const { name, columns } = plan.table;
    const table = schemas.get(name) ?? lack(name);
    for (const column of columnsOf(plan)) {
      if (!Object.hasOwn(table.columns, column)) lack(`${name}.${column}`);
      const [was, is] = [table.columns, columns].map((all) => [all[column]?.kind, all[column]?.scale]);
      if (!isDeepStrictEqual(was, is)) lack(`${name}.${column} with its present type`);
    }
    return { ...plan, table, where: within(plan.where) };
  }

  function within(condition: Condition): Condition {
    if (condition.test === "not") return { ...condition, inner: within(condition.inner) };
    if ("all" in condition) return { ...condition, all: condition.all.map(within) };
    return condition.test === "inPlan" ? { ...condition, plan: stored(condition.plan) } : condition;
  }

  const select = sink.select?.bind(sink);
  return {
    writesInFlightMax: 0,
    prepare: () => sink.prepare([...schemas.values()], true),
    lastBatches: () => sink.lastBatches(),
    write: refuse,
    expire: refuse,
    query: async (plan, signal) => sink.query(stored(plan), signal),
    count: async (plan, signal) => sink.count(stored(plan), signal),
    scan: async (plan, take, signal) => sink.scan(stored(plan), take, signal),
    select:
      select &&
      ((request, signal) =>
        select(
          { ...request, tables: request.tables.flatMap(({ name }) => schemas.get(name) ?? []) },
          signal,
        )),
    translate: async (plan, signal) => sink.translate(stored(plan), signal),
    bytesOf: async ({ name }: TableSchema) => {
      const table = schemas.get(name);
      return table ? sink.bytesOf(table) : null;
    },
    copyTo: sink.copyTo?.bind(sink),
    close: () => sink.close(),
  };
}
