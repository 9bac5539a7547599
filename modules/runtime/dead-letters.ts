// What could not be used, and why.
// Emits: a row for each different bad record, as of its latest arrival, and its removal once it has been replayed.
// Keeps: when each replayed one was replayed, so that a rebuild leaves it out in whatever order it reads the log.
import { isObject, payloadOf, type Rejection, tableOf } from "../ingestion/mod.ts";
import type { Decoded } from "../layering/mod.ts";
import type { Row, TableSchema } from "../model/mod.ts";
import type { TableChanges } from "../olap/mod.ts";
import { hashText } from "../rows/mod.ts";
import type { Lane, Shuffle } from "../shuffle/mod.ts";
import type { Space, State } from "../state/mod.ts";

export const DEAD_LETTERS: TableSchema = {
  name: "ods_dead_letter",
  columns: {
    id: { kind: "hash" },
    received: { kind: "time" },
    source: { kind: "text" },
    table: { kind: "text" },
    origin: { kind: "text" },
    as_of: { kind: "time" },
    line: { kind: "integer" },
    cause: { kind: "text" },
    reason: { kind: "text" },
    record: { kind: "text" },
    excerpt: { kind: "flag" },
  },
  key: ["id"],
  time: null,
  events: false,
};

/** A row of the table. `as_of` is set for a bare row, and `excerpt` if `record` is only the beginning. */
export type Letter = {
  readonly id: bigint;
  readonly received: number;
  readonly source: string;
  readonly table: string | null;
  readonly origin: string | null;
  readonly as_of: number | null;
  readonly line: number | null;
  readonly cause: string;
  readonly reason: string;
  readonly record: string;
  readonly excerpt: boolean;
};

/** The source of the letters that a model's functions cause. */
export const MODEL_FAULTS = "model";
/** Begins the origin of a replayed record. */
export const REPLAY_OF = "replay of ";

const EXCERPT_LENGTH = 32_000;
const CAUSE_LENGTH_MAX = 200;
const REPLAYED = "Replayed";
const PLACE = / \((line|offset) \d+\)$/;

/** Says in the log that a letter has been replayed. No record can be mistaken for it, as it is logged as a rejection. */
export function replayMark({ id, table, received }: Letter, nowMs: number): Rejection {
  const text = JSON.stringify({ id: String(id), table, atMs: Math.max(received, nowMs) });
  return { line: 0, reason: REPLAYED, text };
}

export const isReplayMark = ({ reason }: Rejection): boolean => reason === REPLAYED;

export function letterId(arrival: Decoded["arrival"], { text, reason }: Rejection): bigint {
  const { source, snapshot, origin } = arrival;
  // If a replayed record fails under a later model, the mark of the first letter must not hide that.
  const copy = origin?.startsWith(REPLAY_OF) ? origin : "";
  return hashText(`${source}/${snapshot?.table}/${copy}${text || reason}`);
}

/** A letter, or word that one has been replayed. */
type News = Letter | { readonly id: string; readonly atMs: number };

/** Collects a batch's dead letters. */
export class DeadLetters {
  /** Null removes a letter. */
  readonly #rows = new Map<bigint, Letter | null>();
  readonly #replayedMs: Space<number>;
  /** In a group, to the shard that writes each letter. */
  readonly #lane: Lane<News> | undefined;

  constructor(
    private readonly table: TableSchema,
    state: State,
    private readonly now: () => number,
    shuffle: Shuffle | null,
  ) {
    this.#lane = shuffle?.lane<News>({
      pack: Object.entries,
      unpack: (fields) => Object.fromEntries(fields as [string, unknown][]) as News,
    });
    this.#replayedMs = state.space("replayed letters", { pack: (timeMs) => timeMs, unpack: Number });
  }

  async addRejections(batch: readonly Decoded[]): Promise<void> {
    const found = batch.flatMap(({ arrival, rejections }) =>
      rejections.map(
        (rejection): News =>
          isReplayMark(rejection) ? JSON.parse(rejection.text) : this.#letterOf(arrival, rejection),
      ),
    );
    for (const item of found) this.#lane?.send(String(item.id), item);
    const news = this.#lane?.received().flatMap(({ items }) => items) ?? found;
    if (news.length === 0) return;
    const cells = await this.#replayedMs.fetch(news.map(({ id }) => String(id)));
    for (const [at, cell] of cells.entries()) {
      const item = news[at] as News;
      const replayedMs = cell.value ?? -Infinity;
      if (!("atMs" in item)) {
        if (item.received > replayedMs) this.#rows.set(item.id, item);
      } else if (item.atMs > replayedMs) {
        this.#replayedMs.set(cell, item.atMs);
        this.#rows.set(BigInt(item.id), null);
      }
    }
  }

  /** A model function failed on a row. */
  addFault(reason: string, input: unknown): void {
    const record = JSON.stringify(input, (_, value: unknown) =>
      typeof value === "bigint" ? String(value) : value,
    );
    const id = hashText(`${reason}/${record}`);
    const letter: Letter = {
      id,
      received: this.now(),
      source: MODEL_FAULTS,
      table: null,
      origin: null,
      as_of: null,
      line: null,
      cause: cut(reason.replace(/:.*/s, ""), CAUSE_LENGTH_MAX),
      ...textsOf(reason, record),
    };
    if (this.#lane) this.#lane.send(String(id), letter);
    else this.#rows.set(id, letter);
  }

  take(): TableChanges {
    const changes = Array.from(this.#rows, ([id, after]) => ({ before: { id }, after: after as Row | null }));
    this.#rows.clear();
    return { table: this.table, changes };
  }

  #letterOf(arrival: Decoded["arrival"], rejection: Decoded["rejections"][number]): Letter {
    const { source, snapshot } = arrival;
    const { line, reason, text } = rejection;
    // A route reads its records out of the log, which keeps a broker's offsets but not the lines of a body.
    const placed = this.table === DEAD_LETTERS || rejection.origin !== undefined;
    return {
      id: letterId(arrival, rejection),
      received: rejection.receivedMs ?? arrival.receivedMs,
      source,
      table: snapshot?.table ?? tableNamedIn(text),
      origin: rejection.origin ?? arrival.origin ?? "http",
      as_of: snapshot?.asOfMs ?? null,
      line: placed ? line : null,
      cause: causeOf(reason),
      ...textsOf(placed ? reason : reason.replace(PLACE, ""), text),
    };
  }
}

const cut = (text: string, length: number): string => text.slice(0, length).toWellFormed();

/** The log has the whole of a rejected record. */
function textsOf(reason: string, record: string): Pick<Letter, "reason" | "record" | "excerpt"> {
  const excerpt = record.length > EXCERPT_LENGTH;
  return { reason: cut(reason, EXCERPT_LENGTH), record: cut(record, EXCERPT_LENGTH), excerpt };
}

/** The first problem, without its row's key, value and line, so that it is the same for every row that has it. */
function causeOf(reason: string): string {
  const cause = reason
    .replace(PLACE, "")
    .replace(/^Cannot read .*?: /s, "")
    .replace(/(, got |; Cannot read |; and \d+ more rows|(?<=valid JSON)).*/s, "")
    .replace(/ is .{1,60}, which /s, " has a value that ")
    .replace(/^it has \d+ (bytes|cells)/, "it has another number of $1");
  return cut(cause, CAUSE_LENGTH_MAX);
}

function tableNamedIn(text: string): string | null {
  if (!text.includes('"table')) return null;
  try {
    const payload = payloadOf(JSON.parse(text));
    return (isObject(payload) && cut(tableOf(payload), CAUSE_LENGTH_MAX).trim()) || null;
  } catch {
    return null;
  }
}
