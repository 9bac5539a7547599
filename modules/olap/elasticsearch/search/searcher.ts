import { errors } from "@elastic/elasticsearch";
import { Unavailable } from "../../../links/mod.ts";
import type { Row, Value } from "../../../model/mod.ts";
import { and, leavesOf, type Plan, QueryError, spanWhere } from "../../../query/mod.ts";
import type { TakeRows } from "../../sink.ts";
import { isAbout } from "../cluster.ts";
import type { Parts } from "../parts.ts";
import type { Writer } from "../writer.ts";
import { Filters } from "./filter.ts";
import { tooLarge } from "./limits.ts";
import { onColumns } from "./own-totals.ts";
import { countGroups, readGroups } from "./ranking.ts";
import type { Reading } from "./reading.ts";
import { readRows, scanRows } from "./rows.ts";
import { sortingOf } from "./sorts.ts";
import { Texts } from "./texts.ts";
import { Inexact } from "./totals.ts";
import { View } from "./view.ts";

/** Runs one plan, and the plans within it. */
export class Searcher {
  constructor(
    private readonly parts: Parts,
    private readonly writer: Writer,
    private readonly signal: AbortSignal | undefined,
    private readonly onSearch?: (request: object) => void,
  ) {}

  query(plan: Plan): Promise<Row[]> {
    return this.#attempt(() => this.#rows(plan));
  }

  /** Groups, and rows in an order that the server cannot give, have to be held to be sorted. */
  async scan(plan: Plan, take: TakeRows): Promise<void> {
    if (plan.grouped || !sortingOf(plan).isPlans) return take(await this.query(plan));
    let begun = false;
    await this.#attempt(async () => {
      if (begun) throw new Unavailable("Rows moved between indices during the export: ask again");
      begun = true;
      await this.#read(plan, (reading) => scanRows(plan, reading, take), true);
    });
  }

  count(plan: Plan): Promise<number> {
    return this.#attempt(() =>
      this.#read(plan, async (reading) => {
        if (plan.grouped) return countGroups(plan, reading);
        return (await reading.view.search({ query: reading.query, size: 0, track_total_hits: true })).total;
      }),
    );
  }

  async #rows(plan: Plan): Promise<Row[]> {
    if (plan.limit === 0) return [];
    return this.#read(plan, (reading) => (plan.grouped ? readGroups : readRows)(plan, reading));
  }

  #read<T>(plan: Plan, work: (reading: Reading) => Promise<T>, pinned = false): Promise<T> {
    const { table, grouped, totals } = plan;
    const where = grouped ? plan.where : and(plan.where, onColumns(plan.having, totals));
    const view = new View(this.parts, table, spanWhere(where, table.time), this.signal, this.onSearch);
    const takesSeveral =
      pinned ||
      (grouped && totals.some(({ aggregate }) => aggregate === "countDistinct")) ||
      leavesOf(where).some((leaf) => "text" in leaf);
    const innerValues = new Map<Plan, Promise<Value[]>>();
    const valuesOf = (inner: Plan): Promise<Value[]> =>
      innerValues.getOrInsertComputed(inner, () => this.#valuesOf(inner));
    const read = async (): Promise<T> => {
      const texts = new Texts(view);
      const filters = new Filters(table, texts, valuesOf);
      const reading = { view, texts, filters, query: await filters.rowsWhere(where), sumByValue: false };
      try {
        return await work(reading);
      } catch (error) {
        if (!(error instanceof Inexact)) throw error;
        return work({ ...reading, sumByValue: true });
      }
    };
    return view.read(read, { takesSeveral });
  }

  async #valuesOf(plan: Plan): Promise<Value[]> {
    const name = plan.fields[0]?.name ?? "";
    return (await this.#rows(plan)).map((row) => row[name] ?? null);
  }

  #attempt<T>(work: () => Promise<T>): Promise<T> {
    return this.parts.cluster.attempt(async () => {
      try {
        this.signal?.throwIfAborted();
        return await this.writer.steadily(work, this.signal);
      } catch (error) {
        this.signal?.throwIfAborted();
        // The client gives up on a reply that is too large in the same way as on a cancelled request.
        if (error instanceof errors.RequestAbortedError || isAbout(error, /too_many_buckets/))
          tooLarge("more than one reply can");
        if (isAbout(error, /too_many_(nested_)?clauses|maxClauseCount|nested depth/))
          throw new QueryError(
            "invalid_query",
            "The filters are too many or too deep for Elasticsearch: use fewer",
          );
        throw error;
      }
    });
  }
}
