// The rows that refer to a key, brought together with the one row that has it.
// Keeps: the children of each key, with no time-out, so that no parent is ever too late. A parent with no children costs nothing.
// Frees: a key once its children are deleted or have expired.
import type { Row, Shape } from "../model/mod.ts";
import type { Change, KeyOf, RowOrder, Spent } from "../rows/mod.ts";
import { keyOf, listPacking, orderBy, RowEdits, rowPacking } from "../rows/mod.ts";
import { type Cell, keysOf, type Space, type State, type Sweep, sweepOf } from "../state/mod.ts";
import type { Parents } from "./parents.ts";

export const NO_ROWS: readonly Row[] = [];

/** A key that a batch touches, and that has or had children. */
export class Family {
  /** Set by the time that the batch's families are handed out. With no change, both images are the same row. */
  parent: Change = { before: null, after: null };
  parentChanged = false;
  readonly edits = new RowEdits();
  children: readonly Row[];
  #eventKeys: Set<string | null> | undefined;

  constructor(readonly childrenBefore: readonly Row[]) {
    this.children = childrenBefore;
  }

  repeats(event: Row, ownKey: KeyOf): boolean {
    this.#eventKeys ??= new Set(this.childrenBefore.map(ownKey));
    return this.#eventKeys.size === this.#eventKeys.add(ownKey(event)).size;
  }
}

/** A child's change, with the families that it leaves and enters. */
export interface Move {
  readonly change: Change;
  readonly from: Family | null;
  readonly to: Family | null;
}

export interface Reunion {
  readonly families: readonly Family[];
  readonly moves: readonly Move[];
  /** The changes of parents that are in no family. */
  readonly childless: readonly Change[];
}

export interface Kinship {
  readonly parents: Parents;
  readonly parentKey: readonly string[];
  /** The children's rows, as they are kept. */
  readonly child: Pick<Shape, "columns" | "key" | "events">;
  /** The child's columns that hold its parent's key. */
  readonly reference: readonly string[];
}

export class Families {
  readonly #children: Space<Row[]>;
  readonly #parentKey: KeyOf;
  readonly #referenceOf: KeyOf;
  readonly #ownKey: KeyOf;
  readonly #order: RowOrder;

  constructor(
    private readonly kinship: Kinship,
    name: string,
    state: State,
  ) {
    const { child } = kinship;
    const [reference, ownKey] = [keyOf(kinship.reference), keyOf(child.key)];
    this.#children = state.space(name, listPacking(rowPacking(Object.keys(child.columns))));
    this.#parentKey = keyOf(kinship.parentKey);
    // An event that refers to nothing is still kept, by itself, so that its repeat is known.
    this.#referenceOf = child.events ? (row) => reference(row) ?? `\0${ownKey(row)}` : reference;
    this.#ownKey = ownKey;
    this.#order = orderBy(child.columns, child.key);
  }

  /** Applies a batch's changes to both sides. */
  async revise(allParentChanges: readonly Change[], childChanges: readonly Change[]): Promise<Reunion> {
    const parentChanges = await this.kinship.parents.take(allParentChanges);
    const families = new Map<Cell<Row[]>, Family>();
    const familyIn = (cell: Cell<Row[]> | null | undefined): Family | null =>
      cell ? families.getOrInsertComputed(cell, newFamily) : null;

    const moves: Move[] = [];
    const cells = await this.#children.fetch(keysOf(childChanges, this.#referenceOf));
    childChanges.forEach((change, at) => {
      const { before, after } = change;
      const [from, to] = [familyIn(cells[2 * at]), familyIn(cells[2 * at + 1])];
      if (after && this.kinship.child.events && to?.repeats(after, this.#ownKey)) return;
      if (before) from?.edits.removed.push(before);
      if (after) to?.edits.added.push(after);
      moves.push({ change, from, to });
    });

    const keys = parentChanges.map(({ before, after }) => this.#parentKey((after ?? before) as Row));
    const parentCells = await this.#children.peek(keys);
    const childless = parentChanges.filter((change, at) => {
      const family = familyIn(parentCells[at]);
      if (family) [family.parent, family.parentChanged] = [change, true];
      return !family;
    });

    await this.#complete(families);
    return { families: [...families.values()], moves, childless };
  }

  /** The children of each of these keys, in the order of their own keys. */
  async childrenOf(keys: readonly string[]): Promise<(readonly Row[])[]> {
    return (await this.#children.peek(keys)).map((cell) => cell?.value ?? NO_ROWS);
  }

  /** Children go with their parent. With none, those that are held still wait for it, and the others have gone before. */
  spentWith(hasExpired: (parent: Row) => boolean): Spent {
    return async (rows) => {
      const parents = await this.parentsOf(rows);
      const families = await this.#children.peek(rows.map(this.#referenceOf));
      return rows.filter((row, at) => {
        const parent = parents[at];
        return parent ? hasExpired(parent) : this.#referenceOf(row) !== null && !families[at]?.value;
      });
    };
  }

  readonly childless: Spent = async (parents) => {
    const families = await this.#children.peek(parents.map(this.#parentKey));
    return parents.filter((_, at) => !families[at]?.value);
  };

  parentsOf(children: readonly Row[]): Promise<(Row | null)[]> {
    return this.kinship.parents.find(children.map((child) => this.#referenceOf(child) ?? "\0"));
  }

  sweep(spent: Spent): Sweep {
    const rest = (live: Row[]): Row[] | undefined => (live.length > 0 ? live : undefined);
    return sweepOf(this.#children, spent, (children) => children, rest);
  }

  async #complete(families: ReadonlyMap<Cell<Row[]>, Family>): Promise<void> {
    const [keys, unchanged]: [string[], Family[]] = [[], []];
    families.forEach((family, cell) => {
      if (!family.parentChanged) {
        keys.push(cell.key);
        unchanged.push(family);
      }
      if (family.edits.isEmpty) return;
      const children = family.edits.applyTo(family.childrenBefore, this.#ownKey);
      family.children = children.length > 1 ? children.sort(this.#order) : children;
      this.#children.set(cell, children.length > 0 ? children : undefined);
    });
    const parents = await this.kinship.parents.find(keys);
    unchanged.forEach((family, at) => {
      const row = parents[at] ?? null;
      family.parent = { before: row, after: row };
    });
  }
}

const newFamily = (cell: Cell<Row[]>): Family => new Family(cell.value ?? NO_ROWS);
