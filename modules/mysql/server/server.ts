import { sql } from "drizzle-orm";
import { type Database, errnoOf } from "./database.ts";
import { fileNumberOf, type Place } from "./place.ts";

const SYNTAX_ERROR = 1064;

/** What the server says of itself, in whichever words its make and version use. */
export class Server {
  /** Statements of which the server knows only the older spelling. */
  readonly #unknown = new Set<string>();

  private constructor(
    readonly database: Database,
    /** As they were when this was made. */
    readonly variables: Readonly<Record<string, string | undefined>>,
    /** The user, as a GRANT would name it. */
    readonly account: string,
  ) {}

  static async of(database: Database): Promise<Server> {
    return new Server(database, await named(database, "GLOBAL VARIABLES"), await database.account());
  }

  get isMariaDb(): boolean {
    return /mariadb/i.test(this.variables.version ?? "");
  }

  /** Positions on one server mean nothing on another. */
  get identity(): string {
    return this.variables.server_uuid ?? `server_id ${this.variables.server_id}`;
  }

  /** A table's or database's name as the server compares it. */
  fold(name: string): string {
    return this.variables.lower_case_table_names === "0" ? name : name.toLowerCase();
  }

  async binlogStatus(): Promise<Record<string, string>> {
    const [status = {}] = await this.#show("BINARY LOG STATUS", "MASTER STATUS");
    return status;
  }

  /** The end of the binlog. The last transactions before it may not be visible to queries yet. */
  async end(): Promise<Place> {
    const { File: file = "", Position } = await this.binlogStatus();
    return { file, offset: Number(Position) };
  }

  /** The end of what is visible to queries. Only MariaDB tells. */
  async committed(): Promise<Place> {
    const status = await named(this.database, "STATUS LIKE 'binlog_snapshot_%'");
    return { file: status.binlog_snapshot_file ?? "", offset: Number(status.binlog_snapshot_position) };
  }

  async nowMs(): Promise<number> {
    const [row] = await this.database.rows(sql`SELECT UNIX_TIMESTAMP(NOW(3)) * 1000 AS now`);
    return Number(row?.now);
  }

  /** The end of each binlog file that the server still has. */
  async files(): Promise<Place[]> {
    const files = await this.database.rows(sql`SHOW BINARY LOGS`);
    return files.map(({ Log_name: file = "", File_size }) => ({ file, offset: Number(File_size) }));
  }

  async bytesAfter(place: Place): Promise<number> {
    const later = (await this.files()).filter((end) => fileNumberOf(end) >= fileNumberOf(place));
    return Math.max(0, later.reduce((sum, { offset }) => sum + offset, 0) - place.offset);
  }

  async isReplica(): Promise<boolean> {
    if (!this.isMariaDb) return (await this.#show("REPLICA STATUS", "SLAVE STATUS")).length > 0;
    // MariaDB's SHOW REPLICA STATUS needs a grant of its own.
    return Number((await named(this.database, "GLOBAL STATUS LIKE 'slaves_running'")).slaves_running) > 0;
  }

  async #show(newer: string, older: string): Promise<Record<string, string>[]> {
    try {
      return await this.database.rows(sql.raw(`SHOW ${this.#unknown.has(newer) ? older : newer}`));
    } catch (error) {
      if (errnoOf(error) !== SYNTAX_ERROR) throw error;
      this.#unknown.add(newer);
      return this.database.rows(sql.raw(`SHOW ${older}`));
    }
  }
}

async function named(database: Database, what: string): Promise<Record<string, string | undefined>> {
  const rows = await database.rows(sql.raw(`SHOW ${what}`));
  return Object.fromEntries(
    rows.map(({ Variable_name = "", Value }) => [Variable_name.toLowerCase(), Value]),
  );
}
