import type { Decoded, Tally } from "../layering/mod.ts";
import type { TableChanges } from "../olap/mod.ts";
import type { State } from "../state/mod.ts";

/** Senders choose these names, so their number is bounded. */
const NAMES_MAX = 1000;
const NAME_LENGTH_MAX = 200;

type Counts = [name: string, count: number][];

interface Notes extends Record<Tally, Counts> {
  /** The newest event time from each source. */
  watermarks: Record<string, number>;
}

export interface Written {
  /** Upserts and deletes, repeats too. */
  readonly rows: number;
  /** When the records behind the last of them arrived. */
  readonly lastMs: number;
}

/** What has come in and gone out, saved with the state so that a replay counts nothing twice. */
export class Statistics {
  readonly #notes: Notes;
  readonly #written: Record<string, Written>;

  constructor(state: State) {
    const empty: Notes = {
      received: [],
      skipped: [],
      unknown_tables: [],
      other_databases: [],
      watermarks: {},
    };
    this.#notes = state.note("statistics", empty);
    this.#written = state.note("written", {});
  }

  get watermarks(): Readonly<Record<string, number>> {
    return this.#notes.watermarks;
  }

  counts(tally: Tally): Record<string, number> {
    return Object.fromEntries(this.#notes[tally]);
  }

  writtenTo(table: string): Written | undefined {
    return Object.hasOwn(this.#written, table) ? this.#written[table] : undefined;
  }

  addWritten(tables: readonly TableChanges[], lastMs: number): void {
    for (const { table, changes } of tables.filter(({ changes }) => changes.length > 0))
      this.#written[table.name] = { rows: (this.writtenTo(table.name)?.rows ?? 0) + changes.length, lastMs };
  }

  add({ arrival, tallies, newestMs }: Decoded): void {
    const { watermarks } = this.#notes;
    if (newestMs > (watermarks[arrival.source] ?? -Infinity)) watermarks[arrival.source] = newestMs;
    for (const [tally, added] of Object.entries(tallies)) {
      for (const [name, { count }] of added)
        addTo(this.#notes[tally as Tally], name.slice(0, NAME_LENGTH_MAX), count);
    }
  }
}

function addTo(counts: Counts, name: string, count: number): void {
  const known = counts.find(([other]) => other === name) ?? counts[NAMES_MAX];
  if (known) known[1] += count;
  else counts.push([counts.length < NAMES_MAX ? name : "(others)", count]);
}
