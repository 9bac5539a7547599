import type { Packing } from "../rows/mod.ts";
import type { Ceilings } from "./ceilings.ts";
import { PackedMap, unpack } from "./packed-map.ts";
import type { StateStore, StateWrite } from "./store.ts";

/** One key's value, to be held no longer than the batch that fetched it. */
export class Cell<T> {
  value: T | undefined = undefined;
  /** What closing it takes: nothing, a place in the cache, or that and a write to the store. */
  due: "nothing" | "caching" | "saving" = "nothing";
  /** The last round that fetched it. */
  round = 0;

  constructor(readonly key: string) {}
}

/**
 * The keys of one operator. Those of its last two batches are open, as objects. Others are packed, in a young
 * map and an old one, or else only in the store. Values pack to arrays and scalars, but not to null.
 */
export class Space<T> {
  /** A key above these is in memory or nowhere, so new ids and new days need no read. */
  #cold: Ceilings;
  #open = new Map<string, Cell<T>>();
  #openBefore = new Map<string, Cell<T>>();
  #round = 0;
  #young = new PackedMap();
  #old = new PackedMap();

  constructor(
    readonly name: string,
    private readonly packing: Packing<T>,
    private readonly store: StateStore,
    stored: Ceilings,
  ) {
    this.#cold = stored;
  }

  get bytes(): { readonly young: number; readonly old: number } {
    return { young: this.#young.bytes, old: this.#old.bytes };
  }

  get changeCount(): number {
    return this.#young.changeCount;
  }

  /** Of every key that has been given to the store. */
  get ceilings(): Ceilings {
    return this.#cold.with(this.#old.ceilings, this.#young.ceilings);
  }

  /** A cell for each key, with at most one read of the store. Fetches of one space must not overlap. */
  fetch(keys: readonly string[]): Promise<Cell<T>[]>;
  fetch(keys: readonly (string | null)[]): Promise<(Cell<T> | null)[]>;
  fetch(keys: readonly (string | null)[]): Promise<(Cell<T> | null)[]> {
    return this.#cellsOf(keys, true);
  }

  /** As `fetch`, but null for a key that is known to have no cell, which is far cheaper than making one. */
  peek(keys: readonly (string | null)[]): Promise<(Cell<T> | null)[]> {
    return this.#cellsOf(keys, false);
  }

  /** Changes a cell. Call it too after changing its value in place. */
  set(cell: Cell<T>, value: T | undefined): void {
    cell.value = value;
    cell.due = "saving";
  }

  /** Call between batches. If this space took part in the last, closes the cells that did not. */
  endRound(): void {
    if (this.#open.size === 0) return;
    for (const cell of this.#openBefore.values()) if (cell.round !== this.#round) this.#pack(cell);
    [this.#openBefore, this.#open] = [this.#open, new Map()];
    this.#round++;
  }

  /** What changed since the last call. */
  takeChanges(): StateWrite {
    for (const cells of [this.#openBefore, this.#open]) for (const cell of cells.values()) this.#pack(cell);
    return { space: this.name, ...this.#young.takeChanges() };
  }

  /** Call right after `takeChanges`. Drops the old map, which the store must have all of, and the open cells. */
  age(): void {
    this.#cold = this.#cold.with(this.#old.ceilings);
    [this.#old, this.#young] = [this.#young, new PackedMap()];
    this.#open.clear();
    this.#openBefore.clear();
  }

  async #cellsOf(keys: readonly (string | null)[], makes: boolean): Promise<(Cell<T> | null)[]> {
    const cold: Cell<T>[] = [];
    const cells = keys.map((key) =>
      key === null ? null : (this.#open.get(key) ?? this.#openCell(key, makes, cold)),
    );
    if (cold.length > 0) await this.#load(cold);
    return cells;
  }

  #openCell(key: string, makes: boolean, cold: Cell<T>[]): Cell<T> | null {
    const cell =
      this.#openBefore.get(key) ?? this.#unpackCell(key, cold) ?? (makes ? new Cell<T>(key) : null);
    if (cell === null) return null;
    cell.round = this.#round;
    this.#open.set(key, cell);
    return cell;
  }

  #unpackCell(key: string, cold: Cell<T>[]): Cell<T> | null {
    let packed = this.#young.get(key);
    const isYoung = packed !== undefined;
    if (!isYoung) packed = this.#old.get(key);
    if (packed === undefined && !this.#cold.mayHold(key)) return null;
    const cell = new Cell<T>(key);
    if (!isYoung) cell.due = "caching";
    if (packed === undefined) cold.push(cell);
    else if (packed !== null) cell.value = this.packing.unpack(packed);
    return cell;
  }

  async #load(cells: readonly Cell<T>[]): Promise<void> {
    const stored = await this.store.read(
      this.name,
      cells.map((cell) => cell.key),
    );
    cells.forEach((cell, index) => {
      const packed = stored[index];
      if (packed) cell.value = this.packing.unpack(unpack(packed));
    });
  }

  #pack(cell: Cell<T>): void {
    if (cell.due === "nothing") return;
    const packed = cell.value === undefined ? null : this.packing.pack(cell.value);
    this.#young.set(cell.key, packed, cell.due === "saving");
    cell.due = "nothing";
  }
}
