// Turns the steps of a source table, in any order and with repeats, into changes of its rows.
// Emits: for each view of the table, how its rows differ from before the batch.
// Keeps: a ledger of recent steps for each key, deleted ones too; all its steps if history is asked for.
// Frees: steps that later ones have made irrelevant, and the ledger of a row that has expired.
import type { KeyedStep, Step, TableInput } from "../layering/mod.ts";
import { fullNameOf, type Row, type SourceTableNode, type SourceTableSpec } from "../model/mod.ts";
import { type Change, emit, type Finder, type SameRow, type Spent, sameIn } from "../rows/mod.ts";
import { type Cell, type Space, type State, type Sweep, sweepOf } from "../state/mod.ts";
import { Bootstraps } from "./bootstraps.ts";
import { lastChangeMs, longAgo, type TimeColumns } from "./forgotten.ts";
import { LedgerRules } from "./ledger.ts";
import { ledgerPacking } from "./ledger-packing.ts";
import { Moves } from "./moves.ts";
import { versionsOf } from "./versions.ts";

interface View {
  readonly node: SourceTableNode;
  readonly same: SameRow;
}

/** Gives a ledger that the batch may change. */
type Open = (cell: Cell<Step[]>) => Step[];

const NO_STEPS: readonly Step[] = [];

export class Reconciler {
  readonly #views: readonly View[];
  readonly #rules: LedgerRules;
  readonly #ledgers: Space<Step[]>;
  readonly #moves: Moves;
  readonly #bootstraps: Bootstraps;
  readonly #keepsHistory: boolean;
  #presumedTimes: TimeColumns | null = null;

  constructor(table: SourceTableSpec, views: readonly SourceTableNode[], state: State) {
    const name = fullNameOf(table);
    const columns = Object.keys(table.columns);
    this.#views = views.map((node) => ({ node, same: sameIn(Object.keys(node.columns)) }));
    this.#rules = new LedgerRules(columns);
    this.#ledgers = state.space(name, ledgerPacking(columns));
    this.#bootstraps = new Bootstraps(state.note(`${name}/bootstraps`, { markers: [], contested: [] }));
    this.#moves = new Moves(`${name}/moves`, columns, this.#rules, this.#bootstraps, state);
    this.#keepsHistory = views.some((node) => node.view === "history");
  }

  /** `passOn` is for a shard, which is sent a moved row only to complete it, and need not have its new key. */
  async run(
    { steps, markers }: TableInput,
    passOn?: (step: KeyedStep) => void,
  ): Promise<Map<SourceTableNode, Change[]>> {
    const before = new Map<Cell<Step[]>, readonly Step[]>();
    const open = (cell: Cell<Step[]>): Step[] => {
      if (cell.value && before.has(cell)) return cell.value;
      before.set(cell, cell.value ?? NO_STEPS);
      cell.value = cell.value ? this.#bootstraps.redate(cell.value) : [];
      return cell.value;
    };

    const redated = await this.#redate(this.#bootstraps.learn(markers), open);
    let forNewKeys = redated.concat(await this.#take(steps, open));
    if (passOn) for (const step of forNewKeys) passOn(step);
    else while (forNewKeys.length > 0) forNewKeys = await this.#take(forNewKeys, open);

    before.forEach((_, cell) => {
      const ledger = cell.value as Step[];
      if (ledger.length > 1) this.#bootstraps.watch(cell.key, ledger, this.#rules.same);
      this.#ledgers.set(cell, this.#keepsHistory ? this.#rules.trimIdle(ledger) : this.#rules.trim(ledger));
    });
    return new Map(this.#views.map((view) => [view.node, this.#changesIn(view, before)]));
  }

  /** Null for a view whose key is not the table's. */
  finder(node: SourceTableNode): Finder | null {
    if (node.view === "history") return null;
    return async (keys) => (await this.#ledgers.peek(keys)).map((cell) => this.#rowIn(node, cell?.value));
  }

  /** From now on, a change that lacks its time, to a row that is not known, is to one that has expired. */
  presumeExpired(times: TimeColumns): void {
    this.#presumedTimes = times;
  }

  /** A row that changed after the horizon stays, so that an earlier change which is sent again still loses. */
  sweep(spent: Spent, horizonMs: number): Sweep {
    return sweepOf(this.#ledgers, spent, (ledger) =>
      lastChangeMs(ledger) < horizonMs ? [this.#rules.standing(ledger).row] : [],
    );
  }

  /** Gives the steps that follow for rows that have moved away from these keys. */
  async #redate(keys: readonly string[], open: Open): Promise<KeyedStep[]> {
    const [cells, moves] = [await this.#ledgers.fetch(keys), await this.#moves.cellsOf(keys)];
    return cells.flatMap((cell, at) => {
      const [rows, moved] = [open(cell).filter(({ sentMs }) => sentMs !== null), moves[at]];
      return moved ? rows.flatMap((row) => this.#moves.follow(moved, row)) : [];
    });
  }

  /** Gives the steps that follow from these for rows that have moved. */
  async #take(steps: readonly KeyedStep[], open: Open): Promise<KeyedStep[]> {
    const keys = steps.map(({ key, movedFrom }) => movedFrom ?? key);
    const cells = await this.#ledgers.fetch(keys);
    const moves = await this.#moves.cellsOf(
      keys,
      steps.map(({ movedFrom }) => movedFrom),
    );
    const following: KeyedStep[] = [];
    steps.forEach((keyed, at) => {
      const [cell, moved] = [cells[at] as Cell<Step[]>, moves[at]];
      if (moved && keyed.movedFrom !== null)
        following.push(this.#moves.begin(moved, keyed, cell.value ?? []));
      else {
        const dated = this.#add(open(cell), keyed.step);
        if (moved) following.push(...this.#moves.follow(moved, dated));
      }
    });
    return following;
  }

  #add(ledger: Step[], step: Step): Step {
    if (this.#presumedTimes && ledger.length === 0) ledger.push(...longAgo(step, this.#presumedTimes));
    const dated = this.#bootstraps.date(step);
    this.#rules.add(ledger, dated);
    return dated;
  }

  #changesIn({ node, same }: View, before: ReadonlyMap<Cell<Step[]>, readonly Step[]>): Change[] {
    const changes: Change[] = [];
    before.forEach((earlier, { value: ledger = [] }) => {
      if (node.view === "history") {
        const [was, is] = [versionsOf(earlier, this.#rules), versionsOf(ledger, this.#rules)];
        for (let at = 0; at < Math.max(was.length, is.length); at++)
          emit(changes, was[at] ?? null, is[at] ?? null, same);
      } else emit(changes, this.#rowIn(node, earlier), this.#rowIn(node, ledger), same);
    });
    return changes;
  }

  #rowIn({ view }: SourceTableNode, ledger: readonly Step[] = NO_STEPS): Row | null {
    if (ledger.length === 0) return null;
    const { row, exists } = this.#rules.standing(ledger);
    return exists || view === "keepDeleted" ? row : null;
  }
}
