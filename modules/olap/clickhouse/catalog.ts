import { ServerError } from "../../links/mod.ts";
import type { TableSchema, TableSpec } from "../../model/mod.ts";
import { quote } from "../sql/dialect.ts";
import { type Layout, timeSql, UNTIMED_MS } from "./layout.ts";
import { literal } from "./literal.ts";
import type { Server } from "./server.ts";
import { ANY_SIZE, tableSettings } from "./settings.ts";

/** Only a model's tables get views. Dead letters hold raw records, which are not for every reader. */
const isOfModel = (table: TableSchema): table is TableSpec => "grain" in table;

/** Creates the database, and a generation's tables and views. Each step is safe to repeat. */
export class Catalog {
  private constructor(
    private readonly server: Server,
    private readonly layout: Layout,
    private readonly family: string,
    private readonly settings: string,
  ) {}

  static async open(server: Server, layout: Layout, signal: AbortSignal): Promise<Catalog> {
    const engineSql = `SELECT engine FROM system.databases WHERE name = ${literal(layout.database)}`;
    // A user who was given a database may have no right to create one.
    if ((await server.select(engineSql, signal)).length === 0)
      await server.run(`CREATE DATABASE IF NOT EXISTS ${quote(layout.database)}`);
    const [[engine] = []] = await server.select(engineSql);
    const [[version, inCloud] = []] = await server.select<[string, string]>(
      "SELECT version(), anyIf(value, name = 'cloud_mode') FROM system.settings",
    );
    // ClickHouse Cloud chooses the engine's family, and how parts are kept, by itself.
    const settings = inCloud === "1" ? "" : tableSettings(String(version));
    return new Catalog(server, layout, engine === "Replicated" ? engine : "", settings);
  }

  /** `ddl` is given what goes before the engine's name. */
  create(ddl: (family: string) => string): Promise<void> {
    return this.server.run(`${ddl(this.family)} ${this.settings}`);
  }

  /** Creates what is missing, and points each view at this generation. */
  async prepare(tables: readonly TableSchema[], hidden: boolean): Promise<void> {
    const { server, layout } = this;
    const existing = await this.#list();
    for (const table of tables) {
      const stored = layout.storedName(table.name);
      if (!existing.has(stored)) await this.create((family) => layout.tableDdl(table, family));
      if (hidden || !isOfModel(table)) continue;
      const { engine = "View", select, comment } = existing.get(table.name) ?? {};
      if (engine !== "View") {
        throw new ServerError(
          `${layout.database}.${table.name} in ${server.name} is a table that Freshet did not make: rename it, or set another FRESHET_NAMESPACE`,
        );
      }
      if (!select?.includes(stored) || comment !== table.grain) await server.run(layout.viewDdl(table));
    }
  }

  async names(): Promise<Set<string>> {
    return new Set((await this.#list()).keys());
  }

  async bytesOf(table: string): Promise<number> {
    const { server, layout } = this;
    const [[bytes] = []] = await server.select(
      `SELECT total_bytes FROM system.tables WHERE database = ${literal(layout.database)} AND name = ${literal(layout.storedName(table))}`,
    );
    return Number(bytes ?? 0);
  }

  /** Drops the months that end before this time. The first partition stays, as it has the rows with no time. */
  async dropMonths({ name, time }: TableSchema, beforeMs: number): Promise<void> {
    const { server, layout } = this;
    const table = layout.stored(name);
    const [first, open] = [UNTIMED_MS, beforeMs].map((timeMs) => layout.partitionOf(timeSql(timeMs)));
    const months = await server.select(
      `SELECT DISTINCT _partition_id FROM ${table} WHERE toUInt32(_partition_id) BETWEEN ${first} + 1 AND ${open} - 1`,
    );
    if (months.length === 0) return;
    // A table with no rows would be taken for a lost one, so it gets a tombstone that loses to any row.
    await server.run(
      `INSERT INTO ${table} (${quote(time as string)}, _batch, _deleted) SELECT ${timeSql(UNTIMED_MS)}, 0, 1`,
    );
    for (const [month] of months)
      await server.run(
        `ALTER TABLE ${table} DROP PARTITION ID ${literal(String(month))} SETTINGS max_partition_size_to_drop = 0`,
      );
  }

  async drop(): Promise<void> {
    const { layout } = this;
    for (const [name, { select }] of await this.#list()) {
      if (!layout.tableIn(name) && !select.includes(layout.storedName(name))) continue;
      await this.server.run(`DROP TABLE IF EXISTS ${layout.qualified(name)} ${ANY_SIZE}`);
    }
  }

  /** The database's tables and views, by name. */
  async #list(): Promise<Map<string, { engine: string; select: string; comment: string }>> {
    const rows = await this.server.select<[string, string, string, string]>(
      `SELECT name, engine, as_select, comment FROM system.tables WHERE database = ${literal(this.layout.database)}`,
    );
    return new Map(rows.map(([name, engine, select, comment]) => [name, { engine, select, comment }]));
  }
}
