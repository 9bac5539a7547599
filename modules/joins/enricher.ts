import type { Row, TableSpec } from "../model/mod.ts";
import { type Change, generate, objectSource, type SameRow, sameIn } from "../rows/mod.ts";
import type { LookupStep } from "./lookup.ts";

/** A table's last step: all its lookups, filling one copy of each row. */
export class Enricher {
  readonly #widen: (row: Row) => Row;
  readonly #same: SameRow;

  constructor(
    readonly table: TableSpec,
    readonly steps: readonly LookupStep[],
  ) {
    const columns = Object.keys(table.columns);
    this.#widen = generate(
      `(row) => ${objectSource(columns, (name) => (name in table.node.columns ? `row.${name}` : "null"))}`,
    );
    this.#same = sameIn(columns);
  }

  /** `before` is left as it is, since a sink needs only its key and time. */
  async run(changes: readonly Change[]): Promise<readonly Change[]> {
    if (this.steps.length === 0) return changes;
    const rows: Row[] = [];
    const widened = changes.map(({ before, after }) => {
      if (after === null) return { before, after };
      const row = this.#widen(after);
      rows.push(row);
      return { before, after: row };
    });
    for (const step of this.steps) await step.run(rows);
    return widened;
  }

  /** Looks stored rows up again, and gives the changes of those that come out differently, or of all. */
  async redo(stored: readonly Row[], all: boolean): Promise<Change[]> {
    const redone = await this.run(stored.map((row) => ({ before: row, after: row })));
    return redone.filter(({ before, after }) => all || (before && after && !this.#same(before, after)));
  }
}
