import { Unavailable } from "../links/mod.ts";
import type { Query, Row } from "../model/mod.ts";
import {
  type Answer,
  Answers,
  type Condition,
  or,
  type Plan,
  type PlannedQuery,
  type PlanRunner,
  QueryError,
} from "../query/mod.ts";
import type { Reader } from "../retention/mod.ts";
import type { Generation } from "./generation.ts";
import type { Warehouse } from "./warehouse.ts";

const VALUES_CARRIED_MAX = 10_000;

/** Answers a query about any cube, the model's or a route's. */
export function askAcross(warehouse: Warehouse, query: Query, abandoned: AbortSignal): Promise<Answer> {
  return new Across(warehouse).ask(query, abandoned);
}

/** The sinks of all the generations that are running now, as if they were one. It serves one query. */
export class Across implements PlanRunner {
  readonly #generations: readonly Generation[];
  readonly #answers: Answers;

  constructor(private readonly warehouse: Warehouse) {
    const { model, zone, now } = warehouse.parts;
    this.#generations = warehouse.generations;
    const cubes = this.#generations.flatMap((own) => own.parts.model.cubes);
    this.#answers = new Answers({ ...model, cubes }, zone, this, now);
  }

  /** Runs nothing. */
  plan(query: Query): PlannedQuery {
    this.#requireRunning(query);
    return this.#answers.plan(query);
  }

  async ask(query: Query, abandoned: AbortSignal): Promise<Answer> {
    this.#requireRunning(query);
    try {
      return await this.#answers.query(query, abandoned);
    } catch (error) {
      const now = this.warehouse.generations;
      if (error instanceof QueryError || this.#generations.every((own) => now.includes(own))) throw error;
      throw new Unavailable("A route changed while this query ran: ask again");
    }
  }

  async query(plan: Plan, signal?: AbortSignal): Promise<Row[]> {
    return this.sinkOf(plan).query(await this.local(plan, signal), signal);
  }

  async count(plan: Plan, signal?: AbortSignal): Promise<number> {
    return this.sinkOf(plan).count(await this.local(plan, signal), signal);
  }

  sinkOf(plan: Plan): Reader {
    const owner = this.#generations.find((own) =>
      own.parts.model.tables.some((table) => table === plan.table),
    );
    return (owner ?? this.warehouse).reader;
  }

  /** A sink sees only its own tables, so a subquery of another's is asked first, and its values carried over. */
  async local(plan: Plan, signal?: AbortSignal): Promise<Plan> {
    return { ...plan, where: await this.#carried(plan.where, this.sinkOf(plan), signal) };
  }

  async #carried(condition: Condition, sink: Reader, signal?: AbortSignal): Promise<Condition> {
    const carried = (inner: Condition): Promise<Condition> => this.#carried(inner, sink, signal);
    if (condition.test === "not") return { ...condition, inner: await carried(condition.inner) };
    if ("all" in condition) return { ...condition, all: await Promise.all(condition.all.map(carried)) };
    if (condition.test !== "inPlan") return condition;
    const plan = await this.local(condition.plan, signal);
    if (this.sinkOf(plan) === sink) return { ...condition, plan };
    const limit = Math.min(plan.limit ?? Infinity, VALUES_CARRIED_MAX + 1);
    const rows = await this.sinkOf(plan).query({ ...plan, limit }, signal);
    if (rows.length > VALUES_CARRIED_MAX) {
      const message = `Between a routed table and another, inQuery takes at most ${VALUES_CARRIED_MAX} values: narrow its query`;
      throw new QueryError("result_too_large", message);
    }
    const values = rows.flatMap((row) => row[plan.fields[0]?.name ?? ""] ?? []);
    return values.length > 0 ? { test: "in", of: condition.of, values } : or();
  }

  #requireRunning({ measures = [], dimensions = [], timeDimensions = [] }: Query): void {
    for (const member of [...measures, ...dimensions, ...timeDimensions.map(({ dimension }) => dimension)])
      this.warehouse.followers?.requireRunning(member.split(".")[0] ?? "");
  }
}
