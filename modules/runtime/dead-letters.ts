import type { Decoded } from "../layering/mod.ts";
import type { Row, TableSchema } from "../model/mod.ts";
import type { TableChanges } from "../olap/mod.ts";
import { hashText } from "../rows/mod.ts";

/** What could not be used, and why. The same bad record twice is one row, as of its latest arrival. */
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
    reason: { kind: "text" },
    record: { kind: "text" },
  },
  key: ["id"],
  time: null,
  events: true,
};

/** The log has the whole of a rejected record. */
const excerpt = (text: string): string => text.slice(0, 32_000).toWellFormed();

/** Collects a batch's dead letters. */
export class DeadLetters {
  readonly #rows = new Map<bigint, Row>();

  constructor(private readonly now: () => number) {}

  addRejections({ arrival, rejections }: Decoded): void {
    const { source, snapshot, receivedMs, origin = "http" } = arrival;
    for (const { line, reason, text } of rejections) {
      const id = hashText(`${source}/${snapshot?.table}/${text || reason}`);
      this.#rows.set(id, {
        id,
        received: receivedMs,
        source,
        table: snapshot?.table ?? null,
        origin,
        line,
        reason,
        as_of: snapshot?.asOfMs ?? null,
        record: excerpt(text),
      });
    }
  }

  /** A model function failed on a row. */
  addFault(reason: string, input: unknown): void {
    const record = JSON.stringify(input, (_, value: unknown) =>
      typeof value === "bigint" ? String(value) : value,
    );
    const id = hashText(`${reason}/${record}`);
    this.#rows.set(id, {
      id,
      received: this.now(),
      source: "model",
      table: null,
      origin: null,
      as_of: null,
      line: null,
      reason: excerpt(reason),
      record: excerpt(record),
    });
  }

  take(): TableChanges {
    const changes = Array.from(this.#rows.values(), (after) => ({ before: null, after }));
    this.#rows.clear();
    return { table: DEAD_LETTERS, changes };
  }
}
