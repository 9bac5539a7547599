import type { Row } from "../model/mod.ts";
import { and, type Condition, or, type Plan, QueryError, wholeTable } from "../query/mod.ts";
import type { Letter } from "./dead-letters.ts";
import type { Generation } from "./generation.ts";

/** Merging several generations' letters holds this many in memory, without their texts. */
const MERGED_MAX = 100_000;
const CAUSES_MAX = 1000;
const NEWEST_FIRST = ["received", "line", "id"].map((name) => ({ name, descending: name === "received" }));

export interface LetterFilter {
  readonly id?: bigint | undefined;
  /** A cause, or any part of a reason. */
  readonly reason?: string | undefined;
  readonly source?: string | undefined;
  readonly table?: string | undefined;
  /** Its beginning, such as a topic or a folder. */
  readonly origin?: string | undefined;
}

export const isOneOf = (of: string, ...values: Row[string][]): Condition => ({ test: "in", of, values });

/** Every column of a generation's letters that pass a filter. */
export function lettersPlan({ parts, deadLetters }: Generation, filter: LetterFilter = {}): Plan {
  const { id, reason, source, table, origin } = filter;
  const tests: Condition[] = Object.entries({ id, source, table }).flatMap(([of, value]) =>
    value === undefined ? [] : isOneOf(of, value),
  );
  if (reason) tests.push(or(isOneOf("cause", reason), { test: "contains", of: "reason", text: reason }));
  if (origin) tests.push({ test: "startsWith", of: "origin", text: origin });
  return { ...wholeTable(deadLetters, parts.zone), where: and(...tests) };
}

const keeping = (plan: Plan, names: readonly string[]): Plan => ({
  ...plan,
  fields: plan.fields.filter(({ name }) => names.includes(name)),
});

/** The dead letters of the model and of each route, as one list. */
export class LetterBox {
  constructor(
    private readonly generations: readonly Generation[],
    private readonly filter: LetterFilter = {},
  ) {}

  async count(signal?: AbortSignal): Promise<number> {
    return (await this.#counts(signal)).reduce((a, b) => a + b, 0);
  }

  /** The newest first. */
  async page(limit: number, offset: number): Promise<Letter[]> {
    const counts = await this.#counts();
    const holding = this.generations.filter((_, at) => counts[at]);
    const ask = (change: (plan: Plan) => Plan): Promise<Letter[]> =>
      this.#ask<Letter>(holding, (plan) => change({ ...plan, order: NEWEST_FIRST }));
    if (holding.length <= 1) return ask((plan) => ({ ...plan, limit, offset }));
    if (offset + limit > MERGED_MAX) {
      const advice = "narrow them by source, table, reason or origin";
      throw new QueryError("invalid_parameter", `Cannot page past ${MERGED_MAX} dead letters: ${advice}`);
    }
    const order = NEWEST_FIRST.map(({ name }) => name);
    const heads = await ask((plan) => ({ ...keeping(plan, order), limit: offset + limit }));
    const page = heads.sort(newestFirst).slice(offset, offset + limit);
    if (page.length === 0) return [];
    const where = isOneOf("id", ...page.map(({ id }) => id));
    return (await ask((plan) => ({ ...plan, where }))).sort(newestFirst);
  }

  /** A row for each source, table and cause, with its `count` and its `first` and `last` arrival. The commonest first. */
  async causes(): Promise<Row[]> {
    const time = { column: "received", type: { kind: "time" } } as const;
    const names = ["source", "table", "cause"];
    const rows = await this.#ask<Row>(this.generations, (plan) => ({
      ...keeping(plan, names),
      grouped: true,
      totals: [
        { name: "count", aggregate: "count", column: null, type: { kind: "integer" } },
        { name: "first", aggregate: "min", ...time },
        { name: "last", aggregate: "max", ...time },
      ],
      order: ["count", ...names].map((name) => ({ name, descending: name === "count" })),
      limit: CAUSES_MAX,
    }));
    return rows.sort((a, b) => Number(b.count) - Number(a.count)).slice(0, CAUSES_MAX);
  }

  #counts(signal?: AbortSignal): Promise<number[]> {
    return Promise.all(
      this.generations.map((own) => own.parts.sink.count(lettersPlan(own, this.filter), signal)),
    );
  }

  async #ask<R>(generations: readonly Generation[], change: (plan: Plan) => Plan): Promise<R[]> {
    const asked = generations.map((own) => own.parts.sink.query(change(lettersPlan(own, this.filter))));
    return (await Promise.all(asked)).flat() as R[];
  }
}

function newestFirst(a: Letter, b: Letter): number {
  const lineOf = ({ line }: Letter): number => line ?? Number.MAX_SAFE_INTEGER;
  return b.received - a.received || lineOf(a) - lineOf(b) || Number(a.id - b.id);
}
