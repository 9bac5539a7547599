import type { Cube, Period, RiskList, RiskRule, Row } from "../model/mod.ts";
import { shortRows } from "../query/mod.ts";
import type { Warehouse } from "../runtime/mod.ts";
import { figuresIn, figuresQuery, filtersOf, measuresOf } from "./lists.ts";
import {
  type SubjectColumn,
  type Subjects,
  type SubjectsNote,
  subjectColumnOf,
  subjectsIn,
} from "./subjects.ts";
import { type Count, Tally } from "./tally.ts";

/** With nobody asking, changed subjects pile up, and the tally is dropped. */
const CHANGED_MAX = 50_000;

interface Kept {
  readonly period: Period;
  /** Rows expire with no write to tell of it. */
  readonly horizonMs: number;
  readonly tally: Tally;
}

/** One list's tallies: of the window that ends today, and of the other period that was last asked about. */
export class Tallies {
  readonly #kept = new Map<"today" | "other", Kept>();
  readonly #column: SubjectColumn;
  #watched: Warehouse["runner"] | null = null;
  #stopWatching = (): void => {};

  constructor(
    readonly list: RiskList,
    readonly cube: Cube,
    private readonly warehouse: Warehouse,
  ) {
    this.#column = subjectColumnOf(list, cube);
  }

  async figuresOf(subject: string, period: Period, { windowDays }: RiskRule): Promise<Row> {
    return (await this.#tallyOf(period, windowDays).of(subject)) ?? figuresIn(this.list);
  }

  /** Learns what a group's processes have written. With null, that may be anything. */
  hear(notes: readonly SubjectsNote[] | null): void {
    if (!notes) this.#touch(null);
    for (const [name, subjects] of notes ?? []) if (name === this.#column.name) this.#touch(subjects);
  }

  #tallyOf(period: Period, windowDays: number): Tally {
    // A rebuild, or state that was lost, brings another runner, whose writes so far have gone unseen.
    const runner = this.warehouse.isOutdated ? null : this.warehouse.runner;
    if (runner !== this.#watched || runner === null) this.#watch(runner);
    const { zone, now } = this.warehouse.parts;
    const tomorrow = zone.dayOf(now()) + 1;
    const isToday =
      period.toMs === zone.startOf(tomorrow) && period.fromMs === zone.startOf(tomorrow - windowDays);
    const slot = isToday ? "today" : "other";
    const kept = this.#kept.get(slot);
    const horizonMs = this.warehouse.horizonOf(this.cube.table);
    const isSame = kept?.period.fromMs === period.fromMs && kept.period.toMs === period.toMs;
    if (isSame && kept.horizonMs === horizonMs) return kept.tally;
    const tally = new Tally(this.#counter(period));
    this.#kept.set(slot, { period, horizonMs, tally });
    return tally;
  }

  #watch(runner: Warehouse["runner"] | null): void {
    this.#kept.clear();
    this.#stopWatching();
    this.#watched = runner;
    if (!runner) return;
    this.#stopWatching = runner.onDelivered((tables) => this.#touch(subjectsIn(tables, this.#column)));
  }

  #touch(subjects: Subjects): void {
    for (const [slot, { tally }] of this.#kept) {
      if (!subjects || tally.changedCount > CHANGED_MAX) this.#kept.delete(slot);
      else for (const subject of subjects) tally.touch(subject);
    }
  }

  #counter(period: Period): Count {
    const { list, warehouse } = this;
    return async (subjects) => {
      const query = figuresQuery(list, filtersOf(list, period, subjects));
      const rows = shortRows(await warehouse.answers.query(query, new AbortController().signal));
      // Most subjects have the same few figures, and share them.
      const shared = new Map<string, Row>();
      const measures = Object.values(measuresOf(list));
      const figuresOf = (row: Row): Row =>
        shared.getOrInsertComputed(measures.map((measure) => row[measure]).join(), () =>
          figuresIn(list, row),
        );
      return new Map(rows.map((row) => [String(row[list.subject]), figuresOf(row)]));
    };
  }
}
