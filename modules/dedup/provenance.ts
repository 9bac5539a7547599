import type { Step } from "../layering/mod.ts";
import { fullNameOf, type SourceTableSpec } from "../model/mod.ts";
import { State, type StateStore } from "../state/mod.ts";
import { ledgerPacking } from "./ledger-packing.ts";

/** `import` if a row has only ever come as a plain row, and null if it has never come. */
export type Provenance = "database" | "import" | null;

const isImported = ({ operation, position, sentMs }: Step): boolean =>
  operation === "snapshot" && position === null && sentMs === null;

/** Where each of these rows came from, as of the store's last checkpoint. */
export async function provenanceIn(
  store: StateStore,
  table: SourceTableSpec,
  keys: readonly string[],
): Promise<Provenance[]> {
  const state = await State.open(store, 0);
  const ledgers = state.space(fullNameOf(table), ledgerPacking(Object.keys(table.columns)));
  return (await ledgers.fetch(keys)).map((cell) => {
    if (!cell?.value) return null;
    return cell.value.every(isImported) ? "import" : "database";
  });
}
