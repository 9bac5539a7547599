// Sends dead letters through the intake again. One that passes is logged as a record, and only then marked as replayed,
// so a crash in between leaves a letter whose next replay is a repeat, which changes nothing.
import {
  type Arrival,
  layoutOf,
  loneRow,
  type RawRecord,
  REMOVED,
  retained,
  slicesOf,
} from "../ingestion/mod.ts";
import { and, not, pagesOf } from "../query/mod.ts";
import { type Letter, letterId, MODEL_FAULTS, REPLAY_OF, replayMark } from "./dead-letters.ts";
import { BATCH_BYTES_MAX } from "./engine.ts";
import { isOneOf, LetterBox, type LetterFilter, lettersPlan } from "./letter-box.ts";
import type { Warehouse } from "./warehouse.ts";

const PAGE_LETTERS = 1000;
const ERRORS_SHOWN_MAX = 100;
const CORRECT_IT = "Replay it by its id, with the whole record as the body";

export interface ReplayReceipt {
  replayed: number;
  /** Those that stay. */
  failed: number;
  /** Why, for the first of them. */
  readonly errors: { readonly id: string; readonly reason: string }[];
}

/** One replay. Two must not run at once. */
export class Replay {
  readonly #receipt: ReplayReceipt = { replayed: 0, failed: 0, errors: [] };

  constructor(private readonly warehouse: Warehouse) {}

  /** The letters that pass a filter, as they are. Resolves once the outcome can be queried. */
  async all(filter: LetterFilter): Promise<ReplayReceipt> {
    const { warehouse } = this;
    const [, ...routes] = warehouse.generations;
    const routed = new LetterBox(routes, filter);
    const faults = new LetterBox(
      filter.source === undefined || filter.source === MODEL_FAULTS ? [warehouse] : [],
      {
        ...filter,
        source: MODEL_FAULTS,
      },
    );
    await this.#leave(routed, ({ reason }) => `${reason}. Declare its route again, or correct it by its id`);
    await this.#leave(
      faults,
      () => "It comes from a function of the model: mend that, and rebuild the tables",
    );
    for await (const letters of this.#pages(filter)) {
      const { whole = [], cut = [] } = Object.groupBy(letters, ({ excerpt }) => (excerpt ? "cut" : "whole"));
      await this.#send(whole.filter((letter) => this.#isIntact(letter)));
      for await (const found of this.#wholeIn(cut))
        await this.#send(found.filter((letter) => this.#isIntact(letter)));
    }
    await warehouse.settled();
    return this.#receipt;
  }

  /** One letter, with a corrected record in its place. */
  async corrected(letter: Letter, record: string): Promise<ReplayReceipt> {
    if (letter.source === MODEL_FAULTS) return this.all({ id: letter.id });
    const table = this.warehouse.sourceTables.find(
      ({ source, name }) => source.name === letter.source && name === arrivalOf(letter).snapshot?.table,
    );
    const { text } = table ? loneRow({ line: 1, text: record.trim() }, layoutOf(table)) : { text: record };
    await this.#send([{ ...letter, record: text }]);
    await this.warehouse.settled();
    return this.#receipt;
  }

  /** Reading these again could only give the same. */
  async #leave(box: LetterBox, why: (letter: Letter) => string): Promise<void> {
    const shown = await box.page(ERRORS_SHOWN_MAX, 0);
    for (const letter of shown) this.#fail(letter, why(letter));
    this.#receipt.failed += (await box.count()) - shown.length;
  }

  /** In the order of their arrival, and no more than there were at first. */
  async *#pages(filter: LetterFilter): AsyncGenerator<Letter[]> {
    const { sink } = this.warehouse.parts;
    const filtered = lettersPlan(this.warehouse, filter);
    const own = { ...filtered, where: and(filtered.where, not(isOneOf("source", MODEL_FAULTS))) };
    const order = ["received", "line"].map((name) => ({ name, descending: false }));
    let left = await sink.count(own);
    for await (const letters of pagesOf({ ...own, order, limit: PAGE_LETTERS }, sink)) {
      if (left <= 0 || letters.length === 0) return;
      yield letters as Letter[];
      left -= PAGE_LETTERS;
    }
  }

  /** Finds in the log the records of which the table has an excerpt. */
  async *#wholeIn(letters: readonly Letter[]): AsyncGenerator<Letter[]> {
    const wanted = new Map(letters.map((letter) => [letter.id, letter]));
    for (const source of new Set(letters.map((letter) => letter.source))) {
      await using stack = new AsyncDisposableStack();
      const reader = stack.adopt(await this.warehouse.parts.log.follow(source), (opened) => opened.close());
      for await (const entries of retained(reader, BATCH_BYTES_MAX)) {
        yield entries.flatMap((entry) =>
          entry.rejections.flatMap((rejection) => {
            const letter = wanted.get(letterId(entry, rejection));
            return letter && wanted.delete(letter.id) ? { ...letter, record: rejection.text } : [];
          }),
        );
        if (wanted.size === 0) return;
      }
    }
    for (const letter of wanted.values()) this.#fail(letter, `Only its beginning is left. ${CORRECT_IT}`);
  }

  /** What is stored of a record may parse, and still not be what was sent. */
  #isIntact(letter: Letter): boolean {
    const { record, cause } = letter;
    if (record === "") this.#fail(letter, `Its text was not kept, as it may hold secrets. ${CORRECT_IT}`);
    else if (record.includes(REMOVED))
      this.#fail(letter, `Parts of it were masked as secrets. ${CORRECT_IT}`);
    else if (/UTF-8|another number of/.test(cause)) this.#fail(letter, `${letter.reason}. ${CORRECT_IT}`);
    else return true;
    return false;
  }

  async #send(letters: readonly Letter[]): Promise<void> {
    const { intake, parts } = this.warehouse;
    const passing = letters.filter((letter) => this.#passes(letter));
    const arrivals = Map.groupBy(passing, (letter) => JSON.stringify(arrivalOf(letter)));
    await Promise.all(
      Array.from(arrivals, ([arrival, own]) =>
        intake.takeRecords(JSON.parse(arrival), slicesOf(own.map(recordOf))),
      ),
    );
    for (const [source, own] of Map.groupBy(passing, (letter) => letter.source)) {
      const receivedMs = parts.now();
      const rejections = own.map((letter) => replayMark(letter, receivedMs));
      await parts.log.append({ source, receivedMs, snapshot: null, records: [], rejections });
    }
    this.#receipt.replayed += passing.length;
  }

  #passes(letter: Letter): boolean {
    const { generations, parts } = this.warehouse;
    const problem = parts.model.sources.some(({ name }) => name === letter.source)
      ? generations
          .values()
          .flatMap(({ pipeline }) => pipeline.decoder.admit(arrivalOf(letter), [recordOf(letter)]).rejections)
          .next().value?.reason
      : `The model has no source ${letter.source}`;
    if (problem !== undefined) this.#fail(letter, problem);
    return problem === undefined;
  }

  #fail({ id }: Letter, reason: string): void {
    if (this.#receipt.errors.length < ERRORS_SHOWN_MAX) this.#receipt.errors.push({ id: String(id), reason });
    this.#receipt.failed++;
  }
}

/** It keeps its time of arrival, which is all that places a change with no time of its own. */
function arrivalOf({ source, received, origin, table, as_of }: Letter): Arrival {
  const snapshot = table !== null && as_of !== null ? { table, asOfMs: as_of } : null;
  return { source, receivedMs: received, origin: REPLAY_OF + origin, snapshot };
}

const recordOf = ({ line, record }: Letter): RawRecord => ({ line: line ?? 1, text: record });
