import { type Lookup, type Row, readsColumn, type TableSpec, type Value } from "../model/mod.ts";
import type { Environment, KeyOf, SameRow } from "../rows/mod.ts";
import { columnsRead, generate, getter, keyOf, pickSources, sameIn } from "../rows/mod.ts";
import type { Cell } from "../state/mod.ts";
import type { Candidates, DimensionIndex, Revision } from "./dimension-index.ts";

/** One lookup of one table. It keeps no state of its own. */
export class LookupStep {
  readonly #valueOf: KeyOf;
  readonly #timeOf: (fact: Row) => Value;
  readonly #fill: (fact: Row, dimension: Row) => void;
  readonly #sameInUse: SameRow;

  constructor(
    readonly lookup: Lookup,
    readonly index: DimensionIndex,
    table: TableSpec,
    environment: Environment,
  ) {
    const { sources, scope } = pickSources(lookup.take, environment, "dimension", "fact");
    const assignments = Object.entries(sources).map(([name, source]) => `fact.${name} = ${source};`);
    this.#valueOf = keyOf([lookup.on]);
    this.#timeOf = table.time === null ? () => null : getter(table.time);
    this.#fill = generate(`(fact, dimension) => { ${assignments.join(" ")} }`, scope);
    // Every new version ends the last, so that repairs all its facts only if a pick reads the end.
    const takesEnd = readsColumn(lookup, table, "valid_to");
    this.#sameInUse = sameIn(
      columnsRead(lookup.take, lookup.dimension).filter((name) => takesEnd || name !== "valid_to"),
    );
  }

  /** Fills this lookup's columns in place. A fact with no time takes the current version. */
  async run(facts: readonly Row[]): Promise<void> {
    const cells = await this.index.fetch(facts.map(this.#valueOf));
    facts.forEach((fact, at) => {
      const cell = cells[at];
      const row = cell && (cell.value?.always ?? this.#versionFor(fact, cell));
      if (row) this.#fill(fact, row);
    });
  }

  #versionFor(fact: Row, cell: Cell<Candidates>): Row | undefined {
    const timeMs = this.#timeOf(fact) as number | null;
    const row =
      cell.value &&
      this.index.validAt(cell.value.rows, this.lookup.current ? Infinity : (timeMs ?? Infinity));
    if (!row) this.index.missed(cell, timeMs ?? -Infinity);
    return row;
  }

  /** The earliest time of a fact that this revision could change, or null if it changes none. */
  affectsSince({ before, after }: Revision): number | null {
    if (before.rows.length === 0) return before.missedSinceMs;
    const differsAt = (timeMs: number): boolean => {
      const [was, is] = [this.index.validAt(before.rows, timeMs), this.index.validAt(after, timeMs)];
      return was && is ? !this.#sameInUse(was, is) : was !== is;
    };
    if (this.lookup.current) return differsAt(Infinity) ? -Infinity : null;
    const changed = [...new Set(before.rows).symmetricDifference(new Set(after))];
    const fromMs = changed.reduce((least, row) => Math.min(least, Number(row.valid_from)), Infinity);
    const bounds = [...before.rows, ...after].flatMap((row) => [row.valid_from, row.valid_to]);
    const times = bounds.filter((bound): bound is number => typeof bound === "number" && bound >= fromMs);
    return [-Infinity, ...new Set(times.sort((a, b) => a - b))].find(differsAt) ?? null;
  }
}
