import { Packr } from "msgpackr";
import { compareIds, type Packing } from "../rows/mod.ts";
import type { StateStore, StateWrite } from "./store.ts";

const packr = new Packr({ useRecords: false, mapsAsObjects: false });

/** An estimate of the heap that a cell takes, from the size of its packed value. */
const heapBytes = (packedBytes: number): number => 160 + 4 * packedBytes;
const UNPACKED_BYTES = heapBytes(60);

/** One key's value, to be held no longer than the batch that fetched it. */
export class Cell<T> {
  value: T | undefined = undefined;
  dirty = false;
  /** Which call of `takeChanges` last took it. */
  takenIn = 0;
  usedAgain = false;
  bytes = heapBytes(0);

  constructor(readonly key: string) {}
}

/** The keys of one operator: the hot ones in memory, and the rest in the store. Values pack to arrays and scalars. */
export class Space<T> {
  bytes = 0;
  /** No key in the store sorts after this one. */
  greatestStored: string | null;
  /** A key that sorts after this is in memory or nowhere, so new ids and new days need no read. */
  #greatestCold: string | null;
  readonly #cells = new Map<string, Cell<T>>();
  #dirty: Cell<T>[] = [];
  #takes = 0;

  constructor(
    readonly name: string,
    private readonly packing: Packing<T>,
    private readonly store: StateStore,
    greatestStored: string | null,
  ) {
    this.greatestStored = greatestStored;
    this.#greatestCold = greatestStored;
  }

  get dirtyCount(): number {
    return this.#dirty.length;
  }

  /** A cell for each key, with at most one read of the store. Fetches of one space must not overlap. */
  fetch(keys: readonly string[]): Promise<Cell<T>[]>;
  fetch(keys: readonly (string | null)[]): Promise<(Cell<T> | null)[]>;
  async fetch(keys: readonly (string | null)[]): Promise<(Cell<T> | null)[]> {
    const cold: Cell<T>[] = [];
    const cells = keys.map((key) => (key === null ? null : this.#cellOf(key, cold)));
    if (cold.length > 0) await this.#load(cold);
    return cells;
  }

  /** Changes a cell. Call it too after changing its value in place. */
  set(cell: Cell<T>, value: T | undefined): void {
    cell.value = value;
    if (cell.dirty) return;
    cell.dirty = true;
    this.#dirty.push(cell);
    if (cell.bytes < UNPACKED_BYTES) this.#resize(cell, UNPACKED_BYTES);
  }

  /** Packs what changed since the last call. */
  takeChanges(): StateWrite {
    const dirty = this.#dirty;
    this.#dirty = [];
    this.#takes++;
    const values = dirty.map((cell) => {
      const packed = cell.value === undefined ? null : packr.pack(this.packing.pack(cell.value));
      cell.dirty = false;
      cell.takenIn = this.#takes;
      this.#resize(cell, heapBytes(packed?.length ?? 0));
      if (compareIds(cell.key, this.greatestStored) > 0) this.greatestStored = cell.key;
      return packed;
    });
    return { space: this.name, keys: dirty.map((cell) => cell.key), values };
  }

  get size(): number {
    return this.#cells.size;
  }

  /** Looks at this many cells, oldest first, and drops the clean ones not used since the last look. */
  evict(count: number, committing: boolean): void {
    let remaining = count;
    for (const cell of this.#cells.values()) {
      if (remaining-- === 0) break;
      this.#cells.delete(cell.key);
      if (cell.dirty || cell.usedAgain || (committing && cell.takenIn === this.#takes)) {
        cell.usedAgain = false;
        this.#cells.set(cell.key, cell);
        continue;
      }
      this.bytes -= cell.bytes;
      if (cell.value !== undefined && compareIds(cell.key, this.#greatestCold) > 0)
        this.#greatestCold = cell.key;
    }
  }

  #cellOf(key: string, cold: Cell<T>[]): Cell<T> {
    let cell = this.#cells.get(key);
    if (cell !== undefined) {
      cell.usedAgain = true;
      return cell;
    }
    cell = new Cell(key);
    this.#cells.set(key, cell);
    this.bytes += cell.bytes;
    if (compareIds(key, this.#greatestCold) <= 0) cold.push(cell);
    return cell;
  }

  async #load(cells: readonly Cell<T>[]): Promise<void> {
    const stored = await this.store.read(
      this.name,
      cells.map((cell) => cell.key),
    );
    cells.forEach((cell, index) => {
      const packed = stored[index];
      if (!packed) return;
      cell.value = this.packing.unpack(packr.unpack(packed));
      this.#resize(cell, heapBytes(packed.length));
    });
  }

  #resize(cell: Cell<T>, bytes: number): void {
    this.bytes += bytes - cell.bytes;
    cell.bytes = bytes;
  }
}
