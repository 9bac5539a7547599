import type { Zone } from "../calendar/mod.ts";
import type { BootstrapMarker, ChangeMessage, JsonObject, Truncation } from "../ingestion/mod.ts";
import { BadRecord, isObject, PLAIN, payloadOf, readEnvelope, Secrets, tableOf } from "../ingestion/mod.ts";
import { type ChangeSourceSpec, fullNameOf, type Model } from "../model/mod.ts";
import type { Decoded } from "./decoded.ts";
import type { DriftWatch, DriftWatches } from "./drift.ts";
import { type Outcome, type RecordReader, type SourceReader, USED } from "./record-reader.ts";
import type { DatabaseRoutes } from "./routes.ts";
import type { KeyedStep } from "./step.ts";
import { StepReader } from "./step-reader.ts";

interface KnownTable {
  readonly reader: StepReader;
  readonly path: string;
  readonly drift: DriftWatch | undefined;
}

/** Routes each message to its source table, and counts those that belong to none. */
export class ChangeReader implements SourceReader {
  readonly #tables = new Map<string, KnownTable>();
  readonly #secrets: Secrets;

  constructor(
    private readonly source: ChangeSourceSpec,
    model: Model,
    zone: Zone,
    private readonly routes: DatabaseRoutes,
    watches?: DriftWatches,
  ) {
    this.#secrets = new Secrets(source);
    for (const table of model.sourceTables.filter((table) => table.source === source)) {
      this.#tables.set(table.name, {
        reader: new StepReader(table, zone),
        path: fullNameOf(table),
        drift: watches?.get(table),
      });
    }
  }

  open(into: Decoded): RecordReader {
    const { snapshot } = into.arrival;
    if (snapshot) {
      const { table, asOfMs: timeMs } = snapshot;
      const messageOf = (row: unknown): ChangeMessage => {
        const rows = [{ row, old: null }];
        return { kind: "rows", database: null, table, operation: "snapshot", rows, dialect: PLAIN, timeMs };
      };
      return {
        scrub: (row) => this.#secrets.removeFromRow(row, table),
        read: (row) => this.#route(messageOf(row), null, into),
      };
    }
    return {
      scrub: (record) => {
        const payload = payloadOf(record);
        return isObject(payload) && this.#secrets.removeFromEnvelope(payload, tableOf(payload));
      },
      read: (record) => {
        const envelope = readEnvelope(record);
        if (envelope.kind === "rows" || envelope.kind === "bootstrap")
          return this.#route(envelope, record as JsonObject, into);
        if (envelope.kind === "truncate") return this.#report(envelope, into);
        into.counter("skipped", envelope.kind).count++;
        return USED;
      },
    };
  }

  /** Answers still count the rows that are gone, so somebody has to hear of it. */
  #report({ database, table }: Truncation, into: Decoded): Outcome {
    const isRead = this.#tables.has(table) && this.routes.reads(this.source.name, database);
    into.counter("skipped", isRead ? "truncate" : "ddl").count++;
    if (!isRead) return USED;
    const problem = `Cannot apply a TRUNCATE of ${table}, so its earlier rows still count: send a delete for each`;
    return { usable: true, problems: [problem] };
  }

  #route(message: ChangeMessage | BootstrapMarker, record: JsonObject | null, into: Decoded): Outcome {
    const { receivedMs } = into;
    const { database, table } = message;
    const known = this.#tables.get(table);
    if (into.keys) into.key = table;
    if (!known || !this.routes.reads(this.source.name, database)) {
      const rows = message.kind === "rows" ? message.rows.length : 0;
      if (known) into.counter("other_databases", `${database}`).count += rows;
      else into.counter("unknown_tables", database === null ? table : `${database}.${table}`).count += rows;
      return USED;
    }

    const { reader, path, drift } = known;
    const steps: KeyedStep[] = [];
    const problems = message.kind === "rows" ? readRows(reader, message, receivedMs, steps) : [];
    if (message.kind === "rows") {
      // A bad value in a file is a slip of somebody's hand, and says nothing of the table.
      if (problems.length > 0 && record) drift?.seeUnreadable(message, receivedMs);
      drift?.see(message, record, receivedMs);
    }
    if (problems.length > 0 && steps.length === 0) return { usable: false, problems };

    if (into.keys && steps[0]) into.key = `${table}:${steps[0].key}`;
    const input = into.inputOf(reader.table);
    for (const step of steps) input.steps.push(step);
    if (message.kind === "bootstrap") {
      input.markers.push(message);
      into.counter("skipped", "marker").count++;
    }
    this.routes.used(this.source.name, database);
    into.counter("received", path).count +=
      message.kind === "rows" ? message.rows.length - problems.length : 0;
    into.saw(message.timeMs ?? receivedMs);
    return problems.length === 0 ? USED : { usable: true, problems };
  }
}

/** One bad row does not hold back the others of its message. */
function readRows(
  reader: StepReader,
  message: ChangeMessage,
  receivedMs: number,
  steps: KeyedStep[],
): string[] {
  if (message.rows.length > 0 && !message.rows.some(({ row }) => isObject(row))) {
    throw new BadRecord(`its row of ${reader.table.name} must be an object`);
  }
  const problems: string[] = [];
  for (const images of message.rows) {
    try {
      reader.read(message, images, receivedMs, steps);
    } catch (error) {
      if (!(error instanceof BadRecord)) throw error;
      problems.push(`Cannot read ${reader.describe(images, message.dialect)}: ${error.message}`);
    }
  }
  return problems;
}
