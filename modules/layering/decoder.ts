import type { Zone } from "../calendar/mod.ts";
import type { Arrival, Entry, Message, RawRecord, Rejection } from "../ingestion/mod.ts";
import {
  BadRecord,
  mayHoldLongNumber,
  mayHoldUnstorable,
  NESTING_MAX,
  nestsDeeperThan,
  parseCarefully,
  secretMask,
} from "../ingestion/mod.ts";
import type { Model } from "../model/mod.ts";
import { ChangeReader } from "./change-reader.ts";
import { Decoded } from "./decoded.ts";
import type { DriftWatches } from "./drift.ts";
import { eventReader } from "./event-reader.ts";
import type { Outcome, RecordReader, SourceReader } from "./record-reader.ts";
import type { DatabaseRoutes } from "./routes.ts";
import { LOST_DIGITS } from "./values.ts";

const PROBLEMS_SHOWN_MAX = 10;

/** ODS to DWD: turns records into typed rows and steps, and the rest into rejections. */
export class Decoder {
  readonly #readers = new Map<string, SourceReader>();
  readonly #withSecrets = new Set<string>();
  readonly #mask: (text: string) => string;
  /** An entry that the log hands back as it was appended is not parsed a second time. */
  readonly #admitted = new WeakMap<Entry, Decoded>();

  constructor(model: Model, zone: Zone, routes: DatabaseRoutes, watches?: DriftWatches) {
    this.#mask = secretMask(model.sources);
    for (const source of model.sources) {
      const reader =
        source.kind === "events"
          ? eventReader(source, model, zone)
          : new ChangeReader(source, model, zone, routes, watches);
      this.#readers.set(source.name, reader);
      if (source.secrets.length > 0) this.#withSecrets.add(source.name);
    }
  }

  /** Checks new records, and gives the entry to log for them, which holds no secrets. `keyed` is the log's. */
  admit(arrival: Arrival, records: readonly RawRecord[], keyed = false): Entry {
    const decoded = new Decoded(arrival, keyed ? [] : null);
    const entry = {
      ...arrival,
      records: this.#readAll(records, decoded),
      rejections: decoded.rejections,
      ...(decoded.keys && { keys: decoded.keys }),
    };
    this.#admitted.set(entry, decoded);
    return entry;
  }

  decode(entry: Entry): Decoded {
    const admitted = this.#admitted.get(entry);
    // The entry may live on, and each collection of garbage would then go through its rows.
    if (this.#admitted.delete(entry)) return admitted as Decoded;
    const decoded = new Decoded(entry);
    if (entry.messages) this.#readMessages(entry.messages, decoded);
    else
      this.#readAll(
        entry.records.map((text, index) => ({ line: index + 1, text })),
        decoded,
      );
    for (const rejection of entry.rejections) decoded.rejections.push(rejection);
    return decoded;
  }

  /** Gives the text of the usable records. */
  #readAll(records: readonly RawRecord[], into: Decoded): string[] {
    const reader = this.#readers.get(into.arrival.source)?.open(into);
    const usable: string[] = [];
    if (!reader) return usable;
    for (const record of records) {
      into.key = null;
      const attempt = this.#attempt(reader, record);
      const { text, outcome } = attempt;
      if (outcome.usable) {
        usable.push(text.includes("\n") ? text.replaceAll("\n", " ") : text);
        into.keys?.push(into.key);
      }
      if (outcome.problems.length > 0)
        into.rejections.push(this.#rejection(into.arrival, "line", record.line, attempt));
    }
    return usable;
  }

  #readMessages(messages: readonly Message[], into: Decoded): void {
    const { source, origin } = into.arrival;
    const reader = this.#readers.get(source)?.open(into);
    if (!reader) return;
    for (const message of messages) {
      if (message.text === "" && !message.problem) {
        into.counter("skipped", "tombstone").count++;
        continue;
      }
      into.receivedMs = message.receivedMs;
      const attempt = this.#attempt(reader, message);
      if (attempt.outcome.problems.length === 0) continue;
      const rejection = this.#rejection(into.arrival, "offset", message.line, attempt);
      into.rejections.push({
        ...rejection,
        origin: `${origin}@${message.line}`,
        receivedMs: message.receivedMs,
      });
    }
  }

  #attempt(reader: RecordReader, { text, problem }: RawRecord): Attempt {
    return problem ? this.#refuse(text, problem) : this.#read(reader, text);
  }

  #rejection(
    { source }: Arrival,
    unit: "line" | "offset",
    line: number,
    { text, outcome }: Attempt,
  ): Rejection {
    const { problems } = outcome;
    const unshown = problems.length - PROBLEMS_SHOWN_MAX;
    const reason =
      problems.slice(0, PROBLEMS_SHOWN_MAX).join("; ") + (unshown > 0 ? `; and ${unshown} more rows` : "");
    if (!this.#withSecrets.has(source) || /["']\s*:/.test(text))
      return { line, reason: `${reason} (${unit} ${line})`, text };
    // Text with no names in it, such as a line of CSV, does not show where its secrets are.
    return {
      line,
      reason: `${reason.replace(/(valid JSON|JSON object).*/s, "$1")} (${unit} ${line})`,
      text: "",
    };
  }

  #read(reader: RecordReader, original: string, careful = mayHoldUnstorable(original)): Attempt {
    if (nestsDeeperThan(NESTING_MAX, original))
      return this.#refuse(original, `it nests more than ${NESTING_MAX} levels deep`);
    let text = original;
    try {
      const record: unknown = careful ? parseCarefully(text) : JSON.parse(text);
      if (reader.scrub(record)) {
        if (!careful && mayHoldLongNumber(text)) throw LOST_DIGITS;
        text = JSON.stringify(record);
      }
      return { text, outcome: reader.read(record, text) };
    } catch (error) {
      if (error === LOST_DIGITS) {
        return careful
          ? this.#refuse(text, "a number in it is too large")
          : this.#read(reader, original, true);
      }
      if (error instanceof BadRecord) return this.#refuse(text, error.message);
      // An object where an envelope has a name or a number cannot even be turned into one.
      if (error instanceof TypeError)
        return this.#refuse(text, "a field of its envelope is of the wrong type");
      if (!(error instanceof SyntaxError)) throw error;
      // The parser's message quotes the text.
      const detail = this.#mask(text) === text ? `: ${error.message.slice(0, 120).toWellFormed()}` : "";
      return this.#refuse(text, `it is not valid JSON${detail}`);
    }
  }

  /** For a record whose structure is in doubt, so that its secrets may be anywhere. */
  #refuse(text: string, problem: string): Attempt {
    return {
      text: this.#mask(text),
      outcome: { usable: false, problems: [`Cannot read the record: ${this.#mask(problem)}`] },
    };
  }
}

interface Attempt {
  /** The record without its secrets. */
  readonly text: string;
  readonly outcome: Outcome;
}
