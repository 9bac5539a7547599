import { Spool } from "../../rows/mod.ts";

/** The messages of one transaction, held until it is known to commit: the binlog has some that do not. */
export class Transaction {
  /** Its XA name, if it has one. */
  xid = "";
  readonly #spool = new Spool();
  readonly #counts = new Map<string, number>();
  readonly #savepoints = new Map<string, number>();
  /** Runs of messages that were rolled back, in order. */
  #undone: (readonly [from: number, to: number])[] = [];

  get chars(): number {
    return this.#spool.chars;
  }

  /** Counted by table, so that a change keeps its number whichever other tables are read. */
  nextNumberIn(table: string): number {
    const number = this.#counts.get(table) ?? 0;
    this.#counts.set(table, number + 1);
    return number;
  }

  add(begunMessage: string): void {
    this.#spool.push(begunMessage);
  }

  save(savepoint: string): void {
    this.#savepoints.set(savepoint, this.#spool.length);
  }

  rollBackTo(savepoint: string): void {
    const from = this.#savepoints.get(savepoint) ?? 0;
    this.#undone = [...this.#undone.filter(([start]) => start < from), [from, this.#spool.length]];
  }

  *messages(end: string): Generator<string> {
    let [at, run] = [0, 0];
    for (const page of this.#spool.pages()) {
      for (const begun of page) {
        while (at >= (this.#undone[run]?.[1] ?? Infinity)) run++;
        if (at++ < (this.#undone[run]?.[0] ?? Infinity)) yield begun + end;
      }
    }
  }

  [Symbol.dispose](): void {
    this.#spool[Symbol.dispose]();
  }
}
