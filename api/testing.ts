// `freshet/testing`: a model's real pipeline and queries in the test's own process, with no server and no waiting.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Arrival, type Layout, layoutOf, slicesOfBody } from "../modules/ingestion/mod.ts";
import { fullNameOf, type Model, type Query, type SourceTableSpec } from "../modules/model/mod.ts";
import { jsonRows, parseQuery, spanOf, suggest, wholeTable } from "../modules/query/mod.ts";
import { askAcross } from "../modules/runtime/mod.ts";
import { readSettings } from "./settings/settings.ts";
import { type Freshet, openFreshet } from "./wiring/open.ts";

/** Rows as the HTTP API shows them. */
export type Shown = Record<string, unknown>[];

export interface ChangeOptions {
  /** When the change was made, such as `2024-03-05 12:00`. By default a second after the latest so far. */
  readonly at?: string;
}

const FIRST_CHANGE_MS = Date.UTC(2000, 0);
const NEVER = new AbortController().signal;

/** Opens an empty warehouse, for `await using`. It ignores the environment's settings, and leaves no files. */
export async function testDriver(model: Model): Promise<TestDriver> {
  await using held = new AsyncDisposableStack();
  const folder = await mkdtemp(join(tmpdir(), "freshet-driver-"));
  held.defer(() => rm(folder, { recursive: true, force: true }));
  const freshet = await openFreshet(
    readSettings({ FRESHET_DATA_DIR: folder, FRESHET_LOG_LEVEL: "error" }),
    model,
  );
  held.defer(() => freshet.close());
  return new TestDriver(freshet.warehouse, held.move());
}

/** Each call that sends ends once its records can be queried, and throws if any is refused. */
export class TestDriver implements AsyncDisposable {
  #latestMs = FIRST_CHANGE_MS;
  #transactions = 0;

  constructor(
    private readonly warehouse: Freshet["warehouse"],
    private readonly held: AsyncDisposableStack,
  ) {}

  /** Sends records as they are: events, or messages of Maxwell, Canal or Debezium. */
  async send(source: string, records: readonly object[]): Promise<void> {
    const { name } = named("source", source, this.warehouse.parts.model.sources, (known) => [known.name]);
    await this.#take({ source: name, snapshot: null }, records, null);
  }

  /** Loads bare rows, or the text of a CSV file, as a snapshot. A table with no key takes nothing else. */
  async load(name: string, rows: readonly object[] | string, options?: ChangeOptions): Promise<void> {
    const table = this.#sourceTable(name);
    const snapshot = { table: table.name, asOfMs: this.#timeOf(options) };
    await this.#take({ source: table.source.name, snapshot }, rows, layoutOf(table));
  }

  /** Rows have the source table's own fields. */
  insert(table: string, rows: readonly object[], options?: ChangeOptions): Promise<void> {
    return this.#change("insert", table, rows, options);
  }

  /** Each row has its key, and the fields that change. */
  update(table: string, rows: readonly object[], options?: ChangeOptions): Promise<void> {
    return this.#change("update", table, rows, options);
  }

  /** Each row needs only its key. */
  delete(table: string, rows: readonly object[], options?: ChangeOptions): Promise<void> {
    return this.#change("delete", table, rows, options);
  }

  async query(query: Query): Promise<Shown> {
    return jsonRows(await askAcross(this.warehouse, parseQuery(query), NEVER));
  }

  /** A query's rows, each as the list of its values: periods, then dimensions, then measures. */
  async values(query: Query): Promise<unknown[][]> {
    return (await this.query(query)).map(Object.values);
  }

  async report(path: string, params: Record<string, string> = {}): Promise<Shown> {
    const { answers, parts } = this.warehouse;
    const report = named("report", path, parts.model.reports, (known) => [known.path]);
    return jsonRows(await answers.report(report, params, NEVER));
  }

  /** Every row of a stored table, in the order of its key. */
  async rows(name: string): Promise<Shown> {
    const { model, zone } = this.warehouse.parts;
    const table = named("table", name, model.tables, (known) => [known.name]);
    const order = table.key.map((column) => ({ name: column, descending: false }));
    return jsonRows({
      columns: table.columns,
      rows: await this.warehouse.reader.query({ ...wholeTable(table, zone), order }),
      zone,
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.held.disposeAsync();
  }

  async #change(type: string, name: string, rows: readonly object[], options?: ChangeOptions): Promise<void> {
    const table = this.#sourceTable(name);
    const ts = Math.floor(this.#timeOf(options) / 1000);
    const envelope = { database: "test", table: table.name, type, ts, commit: true };
    await this.send(
      table.source.name,
      rows.map((data) => ({ ...envelope, xid: ++this.#transactions, data })),
    );
  }

  async #take(
    arrival: Omit<Arrival, "receivedMs">,
    records: readonly object[] | string,
    layout: Layout | null,
  ): Promise<void> {
    const { intake, parts } = this.warehouse;
    const body =
      typeof records === "string" ? records : records.map((record) => JSON.stringify(record)).join("\n");
    const request = new Request("http://localhost/", { method: "POST", body });
    const { errors } = await intake.take({ ...arrival, receivedMs: parts.now() }, request, (bytes) =>
      slicesOfBody(bytes, layout, {}),
    );
    await this.warehouse.settled();
    if (errors[0]) throw new Error(`Line ${errors[0].line} was refused. ${errors[0].reason}`);
  }

  #sourceTable(name: string): SourceTableSpec {
    const { sourceTables } = this.warehouse.parts.model;
    return named("source table", name, sourceTables, (known) => [known.name, fullNameOf(known)]);
  }

  #timeOf({ at }: ChangeOptions = {}): number {
    const timeMs = at === undefined ? this.#latestMs + 1000 : spanOf(at, this.warehouse.parts.zone)?.fromMs;
    if (timeMs === undefined) throw new Error(`at must be a time such as 2024-03-05 12:00, got "${at}"`);
    this.#latestMs = Math.max(this.#latestMs, timeMs);
    return timeMs;
  }
}

function named<T>(what: string, name: string, known: readonly T[], namesOf: (item: T) => string[]): T {
  const found = known.find((item) => namesOf(item).includes(name));
  if (found) return found;
  throw new Error(`The model has no ${what} ${name}. ${suggest(name, known.flatMap(namesOf))}`);
}
