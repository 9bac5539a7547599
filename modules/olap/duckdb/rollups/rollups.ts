import type { Zone } from "../../../calendar/mod.ts";
import type { Rollup } from "../../../model/mod.ts";
import type { Plan } from "../../../query/mod.ts";
import type { TableChanges } from "../../sink.ts";
import { CATALOG, literal, PIECES, qualified } from "../layout.ts";
import type { Remote } from "../remote.ts";
import { type Choice, choose } from "./choice.ts";
import { Coverage } from "./coverage.ts";
import { type Piece, TABLE_PREFIX, tableNameOf } from "./layout.ts";
import { RolledTable } from "./rolled-table.ts";

/**
 * The rollups of one database. Their lists of pieces go to the file with the writes, in the same transaction, so
 * no crash leaves a piece listed whose rows have changed.
 */
export class Rollups {
  /** Changes are dated by the builder's rounds. */
  round = 0;
  readonly #tables = new Map<string, RolledTable>();

  private constructor(
    declared: readonly Rollup[],
    readonly zone: Zone,
  ) {
    const distinct = new Map(declared.map((rollup) => [tableNameOf(rollup, zone), rollup]));
    for (const [table, own] of Map.groupBy(distinct.values(), (rollup) => rollup.table)) {
      const coverages = own.map((rollup) => new Coverage(rollup, zone));
      this.#tables.set(table.name, new RolledTable(table, coverages, zone));
    }
  }

  /** Unless the last write `wasWatched`, the stored pieces may have missed changes. */
  static async open(
    remote: Remote,
    declared: readonly Rollup[],
    zone: Zone,
    wasWatched: boolean,
  ): Promise<Rollups> {
    const rollups = new Rollups(declared, zone);
    const sql = `SELECT table_name, pieces FROM duckdb_tables() LEFT JOIN ${PIECES} ON name = table_name
      WHERE database_name = '${CATALOG}' AND starts_with(table_name, '${TABLE_PREFIX}')`;
    const stored = (await remote("select", [{ sql, parameters: [], tables: [] }, 0])) as [
      string,
      string | null,
    ][];
    for (const [name, json] of stored) {
      const coverage = rollups.coverages.find((own) => own.name === name);
      const pieces: Piece[] = JSON.parse(json ?? "[]");
      // A zone's rules may have been amended since.
      if (coverage && wasWatched && pieces.every(({ day, fromMs }) => zone.startOf(day) === fromMs)) {
        for (const piece of pieces) coverage.pieces.set(piece.day, piece);
        coverage.isUnswept = true;
      } else
        await remote("alter", [
          `DELETE FROM ${PIECES} WHERE name = ${literal(name)}; DROP TABLE ${qualified(name)}`,
        ]);
    }
    return rollups;
  }

  get tables(): RolledTable[] {
    return [...this.#tables.values()];
  }

  get coverages(): Coverage[] {
    return this.tables.flatMap((table) => table.coverages);
  }

  notice(tables: readonly TableChanges[]): void {
    for (const changes of tables) this.#tables.get(changes.table.name)?.notice(changes, this.round);
  }

  /** Tells whether the file may list pieces that it must not, once those rows are gone. */
  expire(table: string, beforeMs: number): boolean {
    const rolled = this.#tables.get(table);
    rolled?.expire(beforeMs);
    return rolled?.coverages.some(({ isUnsaved }) => isUnsaved) ?? false;
  }

  /** The lists of pieces that have changed since the last call, as JSON by rollup. */
  takeUnsaved(): [string, string][] {
    return this.coverages.flatMap((coverage) => {
      if (!coverage.isUnsaved) return [];
      coverage.isUnsaved = false;
      return [[coverage.name, JSON.stringify([...coverage.pieces.values()])]];
    });
  }

  choose(plan: Plan): Choice | undefined {
    const table = this.#tables.get(plan.table.name);
    return table && choose(plan, table, this.zone);
  }
}

/** Whether no write and no build has done away with one of the pieces. */
export function stillHolds({ coverage, pieces }: Choice): boolean {
  return pieces.every((piece) => coverage.pieces.get(piece.day) === piece);
}
