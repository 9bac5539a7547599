// Turns the steps of a source table, in any order and with repeats, into changes of its rows.
// Emits: for each view of the table, how its rows differ from before the batch.
// Keeps: a ledger of recent steps for each key, deleted ones too; all its steps if history is asked for.
// Frees: steps that later ones have made irrelevant.
import type { Step, TableInput } from "../layering/mod.ts";
import { fullNameOf, type Row, type SourceTableNode, type SourceTableSpec } from "../model/mod.ts";
import { type Change, emit, type SameRow, sameIn } from "../rows/mod.ts";
import type { Cell, Space, State } from "../state/mod.ts";
import { Bootstraps } from "./bootstraps.ts";
import { LedgerRules } from "./ledger.ts";
import { ledgerPacking } from "./ledger-packing.ts";
import { versionsOf } from "./versions.ts";

interface View {
  readonly node: SourceTableNode;
  readonly same: SameRow;
}

export class Reconciler {
  readonly #views: readonly View[];
  readonly #rules: LedgerRules;
  readonly #ledgers: Space<Step[]>;
  readonly #bootstraps: Bootstraps;
  readonly #keepsHistory: boolean;

  constructor(table: SourceTableSpec, views: readonly SourceTableNode[], state: State) {
    const name = fullNameOf(table);
    const columns = Object.keys(table.columns);
    this.#views = views.map((node) => ({ node, same: sameIn(Object.keys(node.columns)) }));
    this.#rules = new LedgerRules(columns);
    this.#ledgers = state.space(name, ledgerPacking(columns));
    this.#bootstraps = new Bootstraps(state.note(`${name}/bootstraps`, { markers: [], contested: [] }));
    this.#keepsHistory = views.some((node) => node.view === "history");
  }

  async run({ steps, markers }: TableInput): Promise<Map<SourceTableNode, Change[]>> {
    const before = new Map<Cell<Step[]>, readonly Step[]>();
    const open = (cell: Cell<Step[]>): Step[] => {
      if (!before.has(cell)) {
        before.set(cell, cell.value ?? []);
        cell.value = this.#bootstraps.redate(cell.value ?? []);
      }
      return cell.value ?? [];
    };

    for (const cell of await this.#ledgers.fetch(this.#bootstraps.learn(markers))) open(cell);
    const cells = await this.#ledgers.fetch(steps.map(({ key }) => key));
    const origins = await this.#ledgers.fetch(steps.map(({ movedFrom }) => movedFrom));
    steps.forEach(({ step }, at) => {
      const [cell, origin] = [cells[at], origins[at]];
      const whole = origin ? this.#rules.complete(step, origin.value ?? []) : step;
      if (cell) this.#rules.add(open(cell), this.#bootstraps.date(whole));
    });

    for (const cell of before.keys()) {
      const ledger = open(cell);
      if (ledger.length > 1) this.#bootstraps.watch(cell.key, ledger, this.#rules.same);
      this.#ledgers.set(cell, this.#keepsHistory ? this.#rules.trimIdle(ledger) : this.#rules.trim(ledger));
    }
    return new Map(this.#views.map((view) => [view.node, this.#changesIn(view, before)]));
  }

  #changesIn({ node, same }: View, before: ReadonlyMap<Cell<Step[]>, readonly Step[]>): Change[] {
    const changes: Change[] = [];
    for (const [cell, earlier] of before) {
      const [was, is] = [this.#rowsIn(node, earlier), this.#rowsIn(node, cell.value ?? [])];
      for (let at = 0; at < Math.max(was.length, is.length); at++)
        emit(changes, was[at] ?? null, is[at] ?? null, same);
    }
    return changes;
  }

  #rowsIn({ view }: SourceTableNode, ledger: readonly Step[]): Row[] {
    if (ledger.length === 0) return [];
    if (view === "history") return versionsOf(ledger, this.#rules);
    const { row, exists } = this.#rules.standing(ledger);
    return exists || view === "keepDeleted" ? [row] : [];
  }
}
