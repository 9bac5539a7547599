import type { DuckDBConnection } from "@duckdb/node-api";
import { quote } from "../../sql/dialect.ts";
import { cleanUpSql, LABELS, overlaidSql, qualified, tableDdl } from "../layout.ts";
import type { Block, Write } from "../protocol.ts";
import { replacedBy, type Tables } from "./tables.ts";

/**
 * The writes that the file does not hold yet. A transaction on the file has a fixed cost for each table, so
 * those are few. In between, a query gets the recent rows of just its own tables, in tables in memory.
 */
export class Recent {
  #writes: Write[] = [];
  /** For each table in memory, the last batch in it. */
  readonly #loaded = new Map<string, number>();

  /** The connection's catalog is the one in memory. Calls that give a promise must not overlap. */
  constructor(
    private readonly connection: DuckDBConnection,
    private readonly tables: Tables,
  ) {}

  get writes(): readonly Write[] {
    return this.#writes;
  }

  add(write: Write): void {
    this.#writes.push(write);
  }

  touches(names: readonly string[]): boolean {
    return this.#writes.some(({ blocks }) => blocks.some(({ table }) => names.includes(table)));
  }

  /** A WITH clause in which these tables have their recent rows. It holds until more of the writes are stored. */
  async overlay(names: readonly string[]): Promise<string> {
    const blocks = Map.groupBy(
      this.#writes.flatMap((write) => write.blocks),
      (block) => block.table,
    );
    const relations = new Map<string, string>();
    for (const name of new Set([...names, LABELS.name])) {
      const own = blocks.get(name);
      if (!own) continue;
      await this.#load(name, own);
      relations.set(name, overlaidSql(this.tables.schemaOf(name), own[0]?.batch ?? 0, replacedBy(own)));
    }
    return withClause(names, relations);
  }

  /** The file now holds the oldest `count` writes. Queries under way keep their view of the tables. */
  async forget(count: number): Promise<void> {
    this.#writes = this.#writes.slice(count);
    const drops = Array.from(this.#loaded.keys(), (name) => `DROP TABLE IF EXISTS ${quote(name)}`);
    this.#loaded.clear();
    if (drops.length > 0) await this.connection.run(drops.join(";"));
  }

  close(): void {
    this.connection.closeSync();
  }

  async #load(name: string, blocks: readonly Block[]): Promise<void> {
    const schema = this.tables.schemaOf(name);
    const loaded = this.#loaded.get(name) ?? 0;
    const missing = blocks.filter(({ batch }) => batch > loaded);
    if (missing.length === 0) return;
    // If this fails, the table is made again next time.
    this.#loaded.set(name, 0);
    if (loaded === 0) await this.connection.run(`DROP TABLE IF EXISTS ${quote(name)}; ${tableDdl(schema)}`);
    await this.tables.append(this.connection, name, missing);
    const times = replacedBy(missing);
    if (times) await this.connection.run(cleanUpSql(schema, loaded + 1, times, "keep"));
    this.#loaded.set(name, missing.at(-1)?.batch ?? 0);
  }
}

/** Gives each table, and the labels, its bare name. One that is not in `relations` is as the file has it. */
export function withClause(names: readonly string[], relations?: ReadonlyMap<string, string>): string {
  const define = (name: string): string =>
    `${quote(name)} AS NOT MATERIALIZED (${relations?.get(name) ?? `FROM ${qualified(name)}`})`;
  return `WITH ${Array.from(new Set([...names, LABELS.name]), define).join(", ")}`;
}
