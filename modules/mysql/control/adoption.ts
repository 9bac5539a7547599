import type { Belongings } from "../../control/mod.ts";
import type { Mirror } from "./mirror.ts";
import { PATIENCE_MS, type Store } from "./store.ts";
import { keyOf } from "./tables.ts";

/** By data folder: the last line of its audit trail that has been taken. */
export const ADOPTED = "adopted lines";

export async function adopt(
  { folderId, entries, linesAfter }: Belongings,
  store: Store,
  mirror: Mirror,
): Promise<void> {
  const mark = { kind: ADOPTED, name: folderId };
  const unknown = entries.filter(({ kind, name }) => !mirror.valuesOf(kind).has(name));
  const unseen = await linesAfter(Number(mirror.valuesOf(ADOPTED).get(folderId) ?? 0));
  if (unknown.length + unseen.length === 0) return;
  await store.write(async (lookUp) => {
    // Another process may be bringing the same, from a copy of the folder.
    const found = await lookUp([mark, ...unknown]);
    const had = new Map(found.map(({ kind, name, value }) => [keyOf(kind, name), value]));
    const lastId = Number(had.get(keyOf(ADOPTED, folderId)) ?? 0);
    const lines = unseen.filter(({ id }) => id > lastId);
    const marks = lines.slice(-1).map(({ id }) => ({ ...mark, value: id }));
    const fresh = unknown.filter(({ kind, name }) => !had.has(keyOf(kind, name)));
    return { entries: [...fresh, ...marks], lines };
  }, PATIENCE_MS.bulk);
  await mirror.catchUp();
}
