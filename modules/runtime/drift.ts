import type { Zone } from "../calendar/mod.ts";
import { type DriftNotes, DriftWatch, type DriftWatches, type Finding } from "../layering/mod.ts";
import type { Links } from "../links/mod.ts";
import { fullNameOf, type Model } from "../model/mod.ts";
import type { State } from "../state/mod.ts";

export interface DriftParts {
  readonly model: Model;
  readonly zone: Zone;
  readonly links?: Links | undefined;
  /** When the model was declared, if at run time. */
  readonly declaredMs?: number | undefined;
}

/** A watch for each source table, which keeps its notes in the state and logs each finding once. */
export function watchDrift({ model, zone, links, declaredMs }: DriftParts, state: State): DriftWatches {
  const watches = model.sourceTables.map((table) => {
    const empty: DriftNotes = { columns: [], findings: [], wholeRows: [false, false] };
    const report = ({ column, change, from, to }: Finding): void => {
      const what = change === "new" ? "is new" : `was ${from}, and is now ${to}`;
      links?.notices.warn(`The source table ${table.name} has drifted: its column ${column} ${what}`);
    };
    const notes = state.note(`${fullNameOf(table)}/drift`, empty);
    return [table, new DriftWatch(table, notes, { zone, declaredMs, report })] as const;
  });
  return new Map(watches);
}
