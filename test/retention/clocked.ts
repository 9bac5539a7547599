import { join } from "node:path";
import { DAY_MS, Zone } from "../../modules/calendar/mod.ts";
import { DiskLog, slicesOfBody } from "../../modules/ingestion/mod.ts";
import { Links } from "../../modules/links/mod.ts";
import { DuckDbSink } from "../../modules/olap/mod.ts";
import { wholeTable } from "../../modules/query/mod.ts";
import { Warehouse } from "../../modules/runtime/mod.ts";
import { LevelStore } from "../../modules/state/mod.ts";
import { scratchFolder } from "../support/warehouse.ts";

export const FIRST_NOON_MS = Date.UTC(2024, 2, 1, 12);
const zone = new Zone("UTC");

/** A warehouse on real adapters, whose clock the test sets. */
export class Clocked {
  nowMs = FIRST_NOON_MS;
  warnings = [];
  #folder = scratchFolder();
  #spaces = new Set();

  static async open(model, sinkOptions) {
    const clocked = Object.assign(new Clocked(), { sinkOptions });
    await clocked.restart({ model });
    return clocked;
  }

  /** With `crash`, whatever the state has not saved yet is lost, and with `wipe` all of it. */
  async restart({ model = this.model, crash = false, wipe = false } = {}) {
    if (crash) this.store.commit = async () => {};
    await this.warehouse?.close();
    const { path } = this.#folder;
    const store = await LevelStore.open(join(path, "state"));
    if (wipe) await store.clear();
    const commit = store.commit.bind(store);
    store.commit = (writes) => {
      for (const { space } of writes) if (space !== "~root") this.#spaces.add(space);
      return commit(writes);
    };
    const sink = await DuckDbSink.open(join(path, "tables.duckdb"), {
      memoryBytesMax: 2 ** 28,
      ...this.sinkOptions,
    });
    const warehouse = await Warehouse.start({
      ...{
        model,
        zone: new Zone(model.timezone),
        store,
        sink,
        databases: [],
        cacheBytesMax: 2 ** 15,
        now: () => this.nowMs,
      },
      links: new Links({ info() {}, error() {}, warn: (message) => this.warnings.push(message) }),
      log: await DiskLog.open(join(path, "log"), { retentionMs: Infinity, now: Date.now }),
    });
    Object.assign(this, { model, store, sink, warehouse });
    await warehouse.ready;
  }

  async send(source, records) {
    const body = records.map((record) => JSON.stringify(record)).join("\n");
    const { errors } = await this.warehouse.intake.take(
      { source, snapshot: null, receivedMs: this.nowMs },
      new Request("http://localhost/", { method: "POST", body }),
      (bytes) => slicesOfBody(bytes, null, {}),
    );
    if (errors[0]) throw new Error(errors[0].reason);
    await this.warehouse.settled();
  }

  /** Resolves once all that has expired by then is freed. */
  async pass(days) {
    this.nowMs += days * DAY_MS;
    await this.warehouse.runner.save();
    do await this.warehouse.runner.save();
    while (this.warehouse.isExpiring);
    await this.warehouse.runner.save();
  }

  /** A table's rows in the order of its key, each as the values of these columns. */
  async values(name, columns, from = this.warehouse.reader) {
    const table = this.model.tables.find((known) => known.name === name);
    const order = table.key.map((column) => ({ name: column, descending: false }));
    const rows = await from.query({ ...wholeTable(table, zone), order });
    return rows.map((row) => columns.map((column) => row[column]));
  }

  /** For each space of the store that has any. */
  async keyCounts() {
    const counts = {};
    for (const space of this.#spaces)
      for await (const keys of this.store.keys(space)) counts[space] = (counts[space] ?? 0) + keys.length;
    return counts;
  }

  async [Symbol.asyncDispose]() {
    await this.warehouse.close();
    this.#folder[Symbol.dispose]();
  }
}
