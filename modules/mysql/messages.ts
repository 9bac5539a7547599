// The collector's change messages, which `readEnvelope` reads. Their positions put reads and changes in one order.
import type { Operation } from "../ingestion/mod.ts";
import { fileNumberOf, type Place, type Reading } from "./server/place.ts";

/** A dead letter shows a message of this size whole. */
const MESSAGE_CHARS = 2 ** 14;

export class Messages {
  readonly #database: string;

  constructor(
    database: string,
    private readonly epoch: number,
  ) {
    this.#database = JSON.stringify(database);
  }

  /** A message, but for its end: a change has no place until its transaction commits. `number` orders a table's changes in it. */
  begin(table: string, type: Operation, timeMs: number, number: number, rows: string, old?: string): string {
    const about = `{"database":${this.#database},"table":${JSON.stringify(table)},"type":"${type}","ts":${timeMs}`;
    return `${about},"data":[${rows}]${old ? `,"old":${old}` : ""},"binlog":{"row":${number},`;
  }

  /** The end of each message of the transaction that begins at this place. It comes after all that was read there. */
  endAfter({ file, offset }: Place): string {
    return this.#end({ file, offset: offset + 1 });
  }

  /** What a query found, or found to be gone. Reads at the same place go by their time. */
  *ofReading(
    table: string,
    type: "snapshot" | "delete",
    reading: Reading,
    rows: readonly string[],
  ): Generator<string> {
    const { timeMs } = reading;
    for (let from = 0, to = 0; from < rows.length; from = to) {
      for (let chars = 0; to < rows.length && chars < MESSAGE_CHARS; to++) chars += rows[to]?.length ?? 0;
      yield this.begin(table, type, timeMs, timeMs, rows.slice(from, to).join()) + this.#end(reading);
    }
  }

  #end(place: Place): string {
    return `"offset":${place.offset},"file":${fileNumberOf(place)},"epoch":${this.epoch}}}`;
  }
}
