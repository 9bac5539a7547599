import type { Packing } from "../rows/mod.ts";
import { Ceilings, type StoredCeilings } from "./ceilings.ts";
import { Space } from "./space.ts";
import type { StateStore, StateWrite } from "./store.ts";

/** It sorts after every other space, so a `clear` that is cut short leaves it, and is done again. */
const ROOT = { space: "~root", key: "root" } as const;

/** Small values by name, and the ceilings of each space. One JSON document in the store. */
interface Root {
  notes: Record<string, unknown>;
  ceilings: Record<string, StoredCeilings>;
}

/** An earlier format has one greatest key for each space. */
function rootOf(json: string): Root {
  const { notes = {}, ceilings = {}, greatestKeys = {} } = JSON.parse(json);
  for (const space in greatestKeys) ceilings[space] = [greatestKeys[space]];
  return { notes, ceilings };
}

/**
 * Everything that operators remember, behind a bounded cache. Changes stay in memory until a
 * checkpoint takes them, so a key that changes many times in between is written once.
 */
export class State {
  readonly #spaces: Omit<Space<unknown>, "fetch" | "peek" | "set">[] = [];

  private constructor(
    private readonly store: StateStore,
    private readonly root: Root,
    private readonly cacheBytesMax: number,
  ) {}

  static async open(store: StateStore, cacheBytesMax: number): Promise<State> {
    const [stored] = await store.read(ROOT.space, [ROOT.key]);
    return new State(store, rootOf(stored ? new TextDecoder().decode(stored) : "{}"), cacheBytesMax);
  }

  get cacheBytes(): number {
    return this.#spaces.reduce((sum, { bytes }) => sum + bytes.young + bytes.old, 0);
  }

  /** The young half of the cache is full. The next `takeChanges` makes room. */
  get isFull(): boolean {
    return 2 * this.#spaces.reduce((sum, { bytes }) => sum + bytes.young, 0) >= this.cacheBytesMax;
  }

  get changeCount(): number {
    return this.#spaces.reduce((count, space) => count + space.changeCount, 0);
  }

  space<T>(name: string, packing: Packing<T>): Space<T> {
    if (this.#spaces.some((space) => space.name === name))
      throw new Error(`The state space ${name} is taken`);
    const space = new Space(name, packing, this.store, new Ceilings(this.root.ceilings[name]));
    this.#spaces.push(space);
    return space;
  }

  /** A small JSON object that is always in memory, changed in place, and saved with every checkpoint. */
  note<T extends object>(name: string, initial: T): T {
    this.root.notes[name] ??= initial;
    return this.root.notes[name] as T;
  }

  /** The state as it is now, as writes to commit. Those of the last call must be committed. */
  takeChanges(): StateWrite[] {
    const writes = this.#spaces.map((space) => space.takeChanges()).filter(({ keys }) => keys.length > 0);
    for (const space of this.#spaces) this.root.ceilings[space.name] = space.ceilings.stored;
    if (this.isFull) for (const space of this.#spaces) space.age();
    const root = new TextEncoder().encode(JSON.stringify(this.root));
    return [...writes, { space: ROOT.space, keys: [ROOT.key], values: [root] }];
  }

  /** Call between batches. */
  endRound(): void {
    for (const space of this.#spaces) space.endRound();
  }
}
