// A shard's batches, each fixed here before any of it goes anywhere. It is the fence too: an owner begins with a
// claim, whose offset is its epoch, and what an earlier owner appends after that does not count.
import type { Tape } from "../ingestion/mod.ts";
import { Fenced, Lost } from "../links/mod.ts";
import type { BatchMark } from "../olap/mod.ts";

export const JOURNAL_LOST = "Kafka has lost the last batches in a shard's journal";
const CLAIM = "claim";
const FIRST_WINDOW = 64;

/** How far a shard's batches have come for good. */
export interface Completion {
  /** All up to this one have had their parcels sent and their rows stored. */
  readonly done: number;
  /** The last of those that had rows. */
  readonly stored: number;
}

interface Line extends Completion {
  readonly epoch: number;
  /** The offset of the batch before, if there is one. */
  readonly previous: number | null;
  readonly mark: BatchMark;
  readonly hasRows: boolean;
}

interface Tail extends Completion {
  /** Those after `done`. */
  readonly marks: BatchMark[];
  /** The numbers of those that have rows. */
  readonly withRows: number[];
  readonly offset: number | null;
}

export class Journal {
  /** Of the last batch. */
  #previous: number | null;
  /** No claim but this owner's is before it. */
  #checkedTo: number;

  private constructor(
    private readonly tape: Tape,
    readonly epoch: number,
    /** As the earlier owners left it. */
    readonly found: Tail,
  ) {
    this.#previous = found.offset;
    this.#checkedTo = epoch + 1;
  }

  static async claim(tape: Tape): Promise<Journal> {
    const epoch = await tape.append(CLAIM);
    return new Journal(tape, epoch, await tailOf(tape, epoch));
  }

  /** Calls must not overlap, and none may follow one that fails. Throws `Fenced`. */
  async record(mark: BatchMark, hasRows: boolean, completion: Completion): Promise<void> {
    const line: Line = { epoch: this.epoch, previous: this.#previous, ...completion, mark, hasRows };
    const offset = await this.tape.append(JSON.stringify(line));
    if (await this.isClaimedBefore(offset)) throw new Fenced("Another process has taken it over");
    [this.#previous, this.#checkedTo] = [offset, offset + 1];
  }

  /** Whether there is a later owner by now. */
  async isTakenOver(): Promise<boolean> {
    const from = this.#checkedTo;
    return this.isClaimedBefore(await this.tape.end(), from);
  }

  async isClaimedBefore(offset: number, from = this.#checkedTo): Promise<boolean> {
    if (offset === from) return false;
    const between = await this.tape.read(from, offset);
    // Whoever wrote so much that the tape has forgotten some had claimed it.
    return between.length < offset - from || between.some(({ text }) => text === CLAIM);
  }
}

/** The batches that count, of those before an offset. */
export async function tailOf(tape: Tape, end: number): Promise<Tail> {
  for (let window = FIRST_WINDOW; ; window *= 4) {
    const from = Math.max(0, end - window);
    const texts = await tape.read(from, end);
    const tail = tailIn(texts);
    if (tail) return tail;
    if (texts.length < end - from) throw new Lost(JOURNAL_LOST);
    if (from === 0) return { marks: [], withRows: [], done: 0, stored: 0, offset: null };
  }
}

/** Null if it takes more of the tape to tell. */
function tailIn(texts: readonly { offset: number; text: string }[]): Tail | null {
  const lines = new Map<number | null, Line>();
  let [claimedAt, offset] = [-1, null as number | null];
  for (const { offset: at, text } of texts) {
    if (text === CLAIM) claimedAt = at;
    const line: Line | null = text === CLAIM ? null : JSON.parse(text);
    if (!line || line.epoch < claimedAt) continue;
    lines.set(at, line);
    offset = at;
  }
  const last = lines.get(offset);
  if (!last) return null;
  const [marks, withRows]: [BatchMark[], number[]] = [[], []];
  // The walk goes one batch further than is needed. A claim that voids the last line is then sure to have been seen.
  for (let line: Line | undefined = last; line; line = lines.get(line.previous)) {
    const isDone = line.mark.number <= last.done;
    if (!isDone) marks.unshift(line.mark);
    if (!isDone && line.hasRows) withRows.push(line.mark.number);
    if (isDone || (line.previous === null && line.epoch >= (texts[0]?.offset ?? 0)))
      return { marks, withRows, done: last.done, stored: last.stored, offset };
    if (line.previous === null) break;
  }
  return null;
}
