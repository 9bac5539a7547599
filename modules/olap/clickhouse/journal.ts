import { type Notices, ServerError } from "../../links/mod.ts";
import type { BatchMark } from "../sink.ts";
import type { Catalog } from "./catalog.ts";
import { TablesLost } from "./errors.ts";
import type { Layout } from "./layout.ts";
import { literal } from "./literal.ts";
import type { Server } from "./server.ts";
import { ANY_SIZE } from "./settings.ts";

const JOURNAL = "_journal";
/** The subject of the entry that holds a lone writer's marks. A number is a shard's, and any other names a table that has rows. */
const MARKS = "";
const isTable = (subject: string): boolean => !/^\d*$/.test(subject);

type Entry = [subject: string, batch: number, marks: string];

/**
 * What the server should hold: how far each writer has come, and which tables have rows. Tombstones stay, so a table
 * with rows never becomes empty. An entry only ever rises, whoever writes it and when. The server is checked against them.
 */
export class Journal {
  marks: readonly BatchMark[] = [];
  /** By subject, the highest batch that the server is known to have had. */
  readonly #known = new Map<string, number>();
  /** The last batch whose mark the server may have, since a write can succeed and its reply be lost. */
  #sent = 0;
  /** What was found at the start cannot be built on. It is kept until the first write shows that the log can replace it. */
  #spoilt = false;

  private constructor(
    private readonly server: Server,
    private readonly layout: Layout,
  ) {}

  static async open(server: Server, layout: Layout, catalog: Catalog): Promise<Journal> {
    await catalog.create(
      (
        family,
      ) => `CREATE TABLE IF NOT EXISTS ${layout.stored(JOURNAL)} (subject String, batch UInt64, marks String)
        ENGINE = ${family}ReplacingMergeTree(batch) ORDER BY subject`,
    );
    return new Journal(server, layout);
  }

  get lastBatch(): number {
    return this.marks.at(-1)?.number ?? 0;
  }

  batchOf(shard: number): number {
    return this.#known.get(`${shard}`) ?? 0;
  }

  /** For a lone writer, who can begin afresh in the same tables if rows have been lost. */
  async load(notices: Notices): Promise<void> {
    const { server, layout } = this;
    const [[marks] = []] = await server.select(
      `SELECT marks FROM ${layout.stored(JOURNAL)} FINAL WHERE subject = ${literal(MARKS)}`,
    );
    const { stored, holding } = await this.#survey();
    const unmarked = holding.length > 0 ? "the record of its batches is gone" : null;
    const loss = marks === undefined ? unmarked : await this.#emptied([...stored.keys()], holding);
    this.#spoilt = loss !== null;
    if (loss)
      return notices.warn(`${server.name} has lost rows of Freshet's: ${loss}. Rebuilding them from the log`);
    this.marks = JSON.parse(marks ?? "[]");
    this.#sent = this.lastBatch;
    this.#learn(stored);
  }

  /** Throws if the server has lost something, or a lone writer is not alone. Writes may go on meanwhile. */
  async check(): Promise<void> {
    if (this.#spoilt) return;
    const expected = new Map(this.#known);
    const { stored, holding } = await this.#survey();
    if ((stored.get(MARKS) ?? 0) > this.#sent) {
      throw new ServerError(
        `Another Freshet is writing to these tables in ${this.server.name}: run one process for each FRESHET_NAMESPACE`,
      );
    }
    const loss =
      setBack(expected, stored) ?? (await this.#emptied([...expected.keys(), ...stored.keys()], holding));
    if (loss) throw new TablesLost(this.server.name, loss);
    this.#learn(stored);
  }

  /** Checks first, since the new marks would hide a loss for good. */
  async record(marks: readonly BatchMark[]): Promise<void> {
    await (this.#spoilt ? this.#clear() : this.check());
    this.#sent = marks.at(-1)?.number ?? 0;
    await this.#add([[MARKS, this.#sent, JSON.stringify(marks)]]);
    this.marks = marks;
  }

  /** These tables have been given rows, and these shards' batches are stored whole. */
  async note(tables: Iterable<string>, shards: ReadonlyMap<number, number>): Promise<void> {
    const entries = [
      ...Array.from(tables, (table): Entry => [table, 0, ""]),
      ...Array.from(shards, ([shard, batch]): Entry => [`${shard}`, batch, ""]),
    ].filter(([subject, batch]) => batch > (this.#known.get(subject) ?? -1));
    if (entries.length === 0) return;
    // The server may have come back with older data since the rows were sent.
    if (shards.size > 0) await this.check();
    await this.#add(entries);
  }

  /** The batch of each subject, and the tables in which the server has rows. */
  async #survey(): Promise<{ stored: Map<string, number>; holding: string[] }> {
    const { layout } = this;
    const [[batches, names] = [[], []]] = await this.server.select<[[string, string][], string[]]>(
      `SELECT (SELECT groupArray([subject, toString(batch)]) FROM ${layout.stored(JOURNAL)} FINAL), groupArray(name)
        FROM system.tables
        WHERE database = ${literal(layout.database)} AND endsWith(name, ${literal(layout.generation)}) AND total_rows > 0`,
    );
    return {
      stored: new Map(batches.map(([subject, batch]) => [subject, Number(batch)])),
      holding: names.flatMap((name) => layout.tableIn(name) ?? []),
    };
  }

  async #emptied(subjects: readonly string[], holding: readonly string[]): Promise<string | null> {
    // A replica's list of tables may be behind, so each suspect is asked itself.
    for (const table of subjects.filter((name) => isTable(name) && !holding.includes(name))) {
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

  async #add(entries: readonly Entry[]): Promise<void> {
    const lines = entries.map((entry) => JSON.stringify(entry)).join("\n");
    await this.server.insert(this.layout.stored(JOURNAL), "JSONCompactEachRow", lines);
    this.#learn(new Map(entries.map(([subject, batch]) => [subject, batch])));
  }

  #learn(batches: ReadonlyMap<string, number>): void {
    for (const [subject, batch] of batches)
      this.#known.set(subject, Math.max(batch, this.#known.get(subject) ?? 0));
  }
}

function setBack(expected: ReadonlyMap<string, number>, stored: ReadonlyMap<string, number>): string | null {
  for (const [subject, least] of expected) {
    const batch = stored.get(subject) ?? 0;
    if (batch < least)
      return `${subject === MARKS ? "it" : `shard ${subject}`} is back at batch ${batch} of ${least}`;
  }
  return null;
}
