import type { Control, Shelf } from "../control/mod.ts";
import { Unavailable } from "../links/mod.ts";
import { hashText } from "../rows/mod.ts";
import type { Table } from "./schema/column.ts";
import type { Tables } from "./schema/history.ts";
import type { Place } from "./server/place.ts";
import type { Cursor } from "./snapshot/scan.ts";

/**
 * What a table needs that the binlog cannot give, from least to most. A sweep deletes the rows that are gone. A
 * repair then copies the table too. Both may be put off, and wait until a model reads the table; a snapshot does not.
 */
const DEBTS = ["sweep", "repair", "snapshot"] as const;
export type Debt = (typeof DEBTS)[number];

export const greaterDebt = (a: Debt | undefined, b: Debt): Debt =>
  a && DEBTS.indexOf(a) > DEBTS.indexOf(b) ? a : b;

/** A place to read the binlog from, and all that it takes to do so. */
export interface Checkpoint {
  readonly place: Place;
  /** When the file was begun, which tells it from another of the same name. Null until its head is read. */
  readonly createdMs: number | null;
  /** All before here is logged. It is past `place` while an XA transaction is prepared and not yet committed. */
  readonly reached: Place;
  readonly tables: Tables;
}

export interface Copy {
  after: Cursor | null;
  rows: number;
  /** By the wall clock, since a copy outlives a restart. */
  readonly owedAtMs: number;
}

export const newCopy = (owedAtMs = Date.now()): Copy => ({ after: null, rows: 0, owedAtMs });

/** One unbroken run of one server's binlog. */
export interface Epoch {
  /** The second that it began. */
  readonly number: number;
  readonly server: string;
  checkpoint: Checkpoint;
}

interface Saved extends Omit<Epoch, "checkpoint">, Omit<Checkpoint, "tables"> {
  /** The name that the columns are stored under. They are many, and seldom change. */
  readonly tables: string;
  readonly debts: [string, Debt][];
  readonly copies: [string, Copy][];
  readonly ignored: string[];
}

/** A step over other tables' events is not worth a save. On the same server, each save would be the cause of the next. */
const roughly = ({ file, offset }: Place): unknown => [file, Math.floor(offset / 2 ** 20)];

/** How far the collector has come. Nothing enters here before the records that it stands for are durable. */
export class Progress {
  /** Null before the first contact. */
  epoch: Epoch | null = null;
  /** Each is a new object when it is owed again. */
  readonly debts = new Map<
    string,
    { readonly debt: Debt; readonly sinceMs: number; readonly owedAtMs: number }
  >();
  copies = new Map<string, Copy>();
  /** Tables whose changes are passed over. */
  ignored = new Set<string>();
  /** How often changes from the binlog have been logged. */
  takes = 0;
  readonly #progress: Shelf<Saved>;
  readonly #columns: Shelf<[string, Table | null][]>;
  #stored: { readonly gist: string; readonly tables: Tables; readonly name: string } | null = null;
  #saving: Promise<void> = Promise.resolve();

  constructor(
    control: Control,
    private readonly name: string,
  ) {
    this.#progress = control.shelf("mysql");
    this.#columns = control.shelf("mysql-columns");
  }

  async load(): Promise<void> {
    const saved = await this.#progress.get(this.name);
    if (!saved) return;
    const { number, server, place, createdMs, reached } = saved;
    const tables = new Map(await this.#columns.get(saved.tables));
    this.epoch = { number, server, checkpoint: { place, createdMs, reached, tables } };
    for (const [table, debt] of saved.debts) this.owe(table, debt);
    this.copies = new Map(saved.copies);
    this.ignored = new Set(saved.ignored);
    this.#stored = { gist: "", tables, name: saved.tables };
  }

  owe(table: string, debt: Debt): void {
    this.debts.set(table, {
      debt: greaterDebt(this.debts.get(table)?.debt, debt),
      sinceMs: performance.now(),
      owedAtMs: this.debts.get(table)?.owedAtMs ?? Date.now(),
    });
    if (debt === "snapshot") this.copies.delete(table);
  }

  save(): Promise<void> {
    const write = (): Promise<void> => this.#write();
    this.#saving = this.#saving.then(write, write);
    return this.#saving;
  }

  /** For a save that nobody is promised. Without it, the next start reads some of the binlog again. */
  async saveIfPossible(warn: (message: string) => void): Promise<void> {
    await this.save().catch((error) => {
      if (!(error instanceof Unavailable)) throw error;
      warn(`Its position could not be saved, so a restart may read some changes again. ${error.message}`);
    });
  }

  async #write(): Promise<void> {
    if (!this.epoch) return;
    const before = this.#stored;
    const { checkpoint, ...epoch } = this.epoch;
    const { tables } = checkpoint;
    const name =
      tables === before?.tables ? before.name : `${this.name}/${hashText(JSON.stringify([...tables]))}`;
    const saved: Saved = structuredClone({
      ...epoch,
      ...checkpoint,
      tables: name,
      debts: [...this.debts].map(([table, { debt }]) => [table, debt]),
      copies: [...this.copies],
      ignored: [...this.ignored],
    });
    const gist = JSON.stringify([
      this.takes,
      { ...saved, place: roughly(saved.place), reached: roughly(saved.reached) },
    ]);
    if (name !== before?.name) await this.#columns.put(name, [...tables]);
    if (gist !== before?.gist) await this.#progress.put(this.name, saved);
    this.#stored = { gist, tables, name };
    if (before && name !== before.name) await this.#columns.remove(before.name);
  }
}
