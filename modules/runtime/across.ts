import { Unavailable } from "../links/mod.ts";
import type { Query } from "../model/mod.ts";
import type { Sink } from "../olap/mod.ts";
import {
  type Answer,
  Answers,
  type Condition,
  or,
  type Plan,
  type PlanRunner,
  QueryError,
} from "../query/mod.ts";
import type { Warehouse } from "./warehouse.ts";

const VALUES_CARRIED_MAX = 10_000;

/** Answers a query about any cube, the model's or a route's. */
export async function askAcross(warehouse: Warehouse, query: Query, abandoned: AbortSignal): Promise<Answer> {
  const { generations, parts, followers } = warehouse;
  const first = query.measures?.[0] ?? query.dimensions?.[0] ?? query.timeDimensions?.[0]?.dimension;
  followers?.requireRunning(first?.split(".")[0] ?? "");
  const sinkOf = (plan: Plan): Sink =>
    (generations.find((own) => own.parts.model.tables.some((table) => table === plan.table)) ?? warehouse)
      .parts.sink;

  /** A sink sees only its own tables, so a subquery of another's is asked first, and its values carried over. */
  async function carried(condition: Condition, sink: Sink, signal?: AbortSignal): Promise<Condition> {
    if (condition.test === "not")
      return { ...condition, inner: await carried(condition.inner, sink, signal) };
    if ("all" in condition)
      return { ...condition, all: await Promise.all(condition.all.map((one) => carried(one, sink, signal))) };
    if (condition.test !== "inPlan") return condition;
    const plan = await local(condition.plan, signal);
    if (sinkOf(plan) === sink) return { ...condition, plan };
    const limit = Math.min(plan.limit ?? Infinity, VALUES_CARRIED_MAX + 1);
    const rows = await sinkOf(plan).query({ ...plan, limit }, signal);
    if (rows.length > VALUES_CARRIED_MAX) {
      const message = `Between a routed table and another, inQuery takes at most ${VALUES_CARRIED_MAX} values: narrow its query`;
      throw new QueryError("result_too_large", message);
    }
    const values = rows.flatMap((row) => row[plan.fields[0]?.name ?? ""] ?? []);
    return values.length > 0 ? { test: "in", of: condition.of, values } : or();
  }

  async function local(plan: Plan, signal?: AbortSignal): Promise<Plan> {
    return { ...plan, where: await carried(plan.where, sinkOf(plan), signal) };
  }

  const cubes = generations.flatMap((own) => own.parts.model.cubes);
  const runner: PlanRunner = {
    query: async (plan, signal) => sinkOf(plan).query(await local(plan, signal), signal),
    count: async (plan, signal) => sinkOf(plan).count(await local(plan, signal), signal),
  };
  try {
    return await new Answers({ ...parts.model, cubes }, parts.zone, runner, parts.now).query(
      query,
      abandoned,
    );
  } catch (error) {
    const now = warehouse.generations;
    if (error instanceof QueryError || generations.every((own) => now.includes(own))) throw error;
    throw new Unavailable("A route changed while this query ran: ask again");
  }
}
