// What every adapter's shelves have in common.
import type { Shelf } from "./control.ts";

type Essentials<T> = Pick<Shelf<T>, "get" | "all" | "update" | "watch"> & { ageMs(): number };

export function shelfOf<T>({ ageMs, ...essentials }: Essentials<T>): Shelf<T> {
  const { get, update } = essentials;
  return {
    ...essentials,
    get ageMs() {
      return ageMs();
    },
    put: async (name, value, signature) => void (await update(name, () => value, signature)),
    remove: async (name, signature) => void (await update(name, () => null, signature)),
    putIfAbsent: async (name, value) =>
      (await get(name)) ?? ((await update(name, (present) => (present === null ? value : undefined))) as T),
  };
}

export class Watchers {
  readonly #byKind = new Map<string, Set<() => void>>();

  add(kind: string, listener: () => void): () => void {
    const listeners = this.#byKind.getOrInsert(kind, new Set()).add(listener);
    return () => listeners.delete(listener);
  }

  tell(kind: string): void {
    for (const listener of this.#byKind.get(kind) ?? []) listener();
  }
}
