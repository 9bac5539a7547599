// Keeps: every entry of the namespace, removed ones too, in memory. A read then costs the server one row, and can outlast it.
import pLimit from "p-limit";
import type { Stored } from "../../control/mod.ts";
import type { Store } from "./store.ts";

export class Mirror {
  readonly #byKind = new Map<string, Map<string, unknown>>();
  readonly #inTurn = pLimit(1);
  #version = 0;
  #next: Promise<void> | null = null;
  /** By the wall clock, which goes on while the machine sleeps. */
  #sureAtMs = 0;

  constructor(
    private readonly store: Store,
    private readonly onChanges: (changes: readonly Stored[]) => void,
  ) {}

  get ageMs(): number {
    return Date.now() - this.#sureAtMs;
  }

  get entries(): Stored[] {
    return [...this.#byKind].flatMap(([kind, values]) =>
      [...values].map(([name, value]) => ({ kind, name, value })),
    );
  }

  valuesOf(kind: string): ReadonlyMap<string, unknown> {
    return this.#byKind.get(kind) ?? new Map();
  }

  /** Takes in all that was stored before the call. Those who wait together share one look. */
  catchUp(): Promise<void> {
    this.#next ??= this.#inTurn(() => {
      this.#next = null;
      return this.#look();
    });
    return this.#next;
  }

  async #look(): Promise<void> {
    const startMs = Date.now();
    const version = await this.store.version();
    if (version !== this.#version) {
      // The database has been restored from a backup, or a replica that was behind has taken over.
      const wentBack = version < this.#version;
      const changes = await this.store.changesAfter(wentBack ? 0 : this.#version);
      this.#version = changes.reduce((latest, change) => Math.max(latest, change.version), version);
      const removals = wentBack ? this.entries.map((entry) => ({ ...entry, value: null })) : [];
      if (wentBack) this.#byKind.clear();
      for (const { kind, name, value } of changes) this.#byKind.getOrInsert(kind, new Map()).set(name, value);
      this.onChanges([...removals, ...changes]);
    }
    this.#sureAtMs = startMs;
  }
}
