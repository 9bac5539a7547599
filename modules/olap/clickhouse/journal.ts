import { type Notices, ServerError } from "../../links/mod.ts";
import type { BatchMark } from "../sink.ts";
import type { Catalog } from "./catalog.ts";
import { TablesLost } from "./errors.ts";
import type { Layout } from "./layout.ts";
import { literal } from "./literal.ts";
import type { Server } from "./server.ts";
import { ANY_SIZE } from "./settings.ts";

const JOURNAL = "_journal";
/** The subject of the entry that holds the marks. Any other names a table that has rows. */
const MARKS = "";

type Entry = [subject: string, batch: number | string, marks: string];

/**
 * What the server should hold: the last batches' marks, and which tables have rows. Tombstones stay,
 * so a table with rows never becomes empty. The server is checked against both.
 */
export class Journal {
  marks: readonly BatchMark[] = [];
  #filled: readonly string[] = [];
  /** The last batch whose mark the server may have, since a write can succeed and its reply be lost. */
  #sent = 0;
  /** What was found at the start cannot be built on. It is kept until the first write shows that the log can replace it. */
  #spoilt = false;

  private constructor(
    private readonly server: Server,
    private readonly layout: Layout,
  ) {}

  static async open(server: Server, layout: Layout, catalog: Catalog, notices: Notices): Promise<Journal> {
    await catalog.create(
      (
        family,
      ) => `CREATE TABLE IF NOT EXISTS ${layout.stored(JOURNAL)} (subject String, batch UInt64, marks String)
        ENGINE = ${family}ReplacingMergeTree(batch) ORDER BY subject`,
    );
    const journal = new Journal(server, layout);
    const loss = await journal.#load();
    if (loss)
      notices.warn(`${server.name} has lost rows of Freshet's: ${loss}. Rebuilding them from the log`);
    return journal;
  }

  get lastBatch(): number {
    return this.marks.at(-1)?.number ?? 0;
  }

  /** Throws if the server has lost something, or has another writer. Writes may go on meanwhile. */
  async check(): Promise<void> {
    if (this.#spoilt) return;
    const [expected, filled] = [this.lastBatch, this.#filled];
    const { batch, holding } = await this.#survey();
    if (batch > this.#sent) {
      throw new ServerError(
        `Another Freshet is writing to these tables in ${this.server.name}: run one process for each FRESHET_NAMESPACE`,
      );
    }
    const loss =
      batch < expected ? `it is back at batch ${batch} of ${expected}` : await this.#emptied(filled, holding);
    if (loss) throw new TablesLost(this.server.name, loss);
  }

  /** Checks first, since the new marks would hide a loss for good. */
  async record(marks: readonly BatchMark[]): Promise<void> {
    await (this.#spoilt ? this.#clear() : this.check());
    this.#sent = marks.at(-1)?.number ?? 0;
    await this.#add([[MARKS, this.#sent, JSON.stringify(marks)]]);
    this.marks = marks;
  }

  /** These tables have been given rows. */
  async noteFilled(tables: readonly string[]): Promise<void> {
    const added = tables.filter((table) => !this.#filled.includes(table));
    if (added.length === 0) return;
    await this.#add(added.map((table) => [table, 0, ""]));
    this.#filled = [...this.#filled, ...added];
  }

  /** Gives what has been lost, if anything. */
  async #load(): Promise<string | null> {
    const entries = await this.server.select<Entry>(`SELECT * FROM ${this.layout.stored(JOURNAL)} FINAL`);
    const [, , marks] = entries.find(([subject]) => subject === MARKS) ?? [];
    const filled = entries.flatMap(([subject]) => (subject === MARKS ? [] : subject));
    const { holding } = await this.#survey();
    const unmarked = holding.length > 0 ? "the record of its batches is gone" : null;
    const loss = marks === undefined ? unmarked : await this.#emptied(filled, holding);
    this.#spoilt = loss !== null;
    if (loss) return loss;
    this.marks = JSON.parse(marks ?? "[]");
    this.#filled = filled;
    this.#sent = this.lastBatch;
    return null;
  }

  /** The last batch that the server has a mark of, and the tables in which it has rows. */
  async #survey(): Promise<{ batch: number; holding: string[] }> {
    const { layout } = this;
    const [[batch, names] = [0, []]] = await this.server.select<[string, string[]]>(
      `SELECT (SELECT max(batch) FROM ${layout.stored(JOURNAL)}), groupArray(name) FROM system.tables
        WHERE database = ${literal(layout.database)} AND endsWith(name, ${literal(layout.generation)}) AND total_rows > 0`,
    );
    return { batch: Number(batch), holding: names.flatMap((name) => layout.tableIn(name) ?? []) };
  }

  async #emptied(filled: readonly string[], holding: readonly string[]): Promise<string | null> {
    // A replica's list of tables may be behind, so each suspect is asked itself.
    for (const table of filled.filter((name) => !holding.includes(name))) {
      const rows = await this.server
        .select(`SELECT 1 FROM ${this.layout.stored(table)} LIMIT 1`)
        .catch((error: unknown) => (error instanceof TablesLost ? [] : Promise.reject(error)));
      if (rows.length === 0) return `${table} was dropped or emptied`;
    }
    return null;
  }

  /** The journal goes first, so that a crash midway leaves tables that are again found spoilt. */
  async #clear(): Promise<void> {
    const { holding } = await this.#survey();
    for (const table of new Set([JOURNAL, ...holding]))
      await this.server.run(`TRUNCATE TABLE ${this.layout.stored(table)} ${ANY_SIZE}`);
    this.#spoilt = false;
  }

  #add(entries: readonly Entry[]): Promise<void> {
    const lines = entries.map((entry) => JSON.stringify(entry)).join("\n");
    return this.server.insert(this.layout.stored(JOURNAL), "JSONCompactEachRow", lines);
  }
}
