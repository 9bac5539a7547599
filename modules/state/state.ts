import type { Packing } from "../rows/mod.ts";
import { Space } from "./space.ts";
import type { StateStore, StateWrite } from "./store.ts";

const ROOT = { space: "root", key: "root" } as const;

/** Small values by name, and the greatest key of each space. One JSON document in the store. */
interface Root {
  notes: Record<string, unknown>;
  greatestKeys: Record<string, string | null>;
}

/**
 * Everything that operators remember, behind a bounded cache. Changes stay in memory until a
 * checkpoint takes them, so a key that changes many times in between is written once.
 */
export class State {
  readonly #spaces: Pick<
    Space<unknown>,
    "name" | "bytes" | "dirtyCount" | "greatestStored" | "takeChanges" | "evict"
  >[] = [];

  private constructor(
    private readonly store: StateStore,
    private readonly root: Root,
    private readonly cacheBytesMax: number,
  ) {}

  static async open(store: StateStore, cacheBytesMax: number): Promise<State> {
    const [stored] = await store.read(ROOT.space, [ROOT.key]);
    const root: Root = stored
      ? JSON.parse(new TextDecoder().decode(stored))
      : { notes: {}, greatestKeys: {} };
    return new State(store, root, cacheBytesMax);
  }

  get cacheBytes(): number {
    return this.#spaces.reduce((bytes, space) => bytes + space.bytes, 0);
  }

  get isOverBudget(): boolean {
    return this.cacheBytes > this.cacheBytesMax;
  }

  get dirtyCount(): number {
    return this.#spaces.reduce((count, space) => count + space.dirtyCount, 0);
  }

  space<T>(name: string, packing: Packing<T>): Space<T> {
    if (this.#spaces.some((space) => space.name === name))
      throw new Error(`The state space ${name} is taken`);
    const space = new Space(name, packing, this.store, this.root.greatestKeys[name] ?? null);
    this.#spaces.push(space);
    return space;
  }

  /** A small JSON object that is always in memory, changed in place, and saved with every checkpoint. */
  note<T extends object>(name: string, initial: T): T {
    this.root.notes[name] ??= initial;
    return this.root.notes[name] as T;
  }

  /** The state as it is now, as writes to commit. Nothing may be evicted until they are committed. */
  takeChanges(): StateWrite[] {
    const writes = this.#spaces.filter((space) => space.dirtyCount > 0).map((space) => space.takeChanges());
    for (const space of this.#spaces) this.root.greatestKeys[space.name] = space.greatestStored;
    const root = new TextEncoder().encode(JSON.stringify(this.root));
    return [...writes, { space: ROOT.space, keys: [ROOT.key], values: [root] }];
  }

  /** Drops clean cells until the cache fits, if it can. Call it only between batches. */
  evict(): void {
    const share = 0.05;
    // Cells get a second chance, so two rounds of the whole cache reach every clean one.
    for (let looked = 0; looked < 2 && this.isOverBudget; looked += share) {
      for (const space of this.#spaces) space.evict(share);
    }
  }
}
