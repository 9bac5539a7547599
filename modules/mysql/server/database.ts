import type { Socket } from "node:net";
import { promisify } from "node:util";
import { DrizzleQueryError, type SQL, sql } from "drizzle-orm";
import { MySqlDialect } from "drizzle-orm/mysql-core";
import { drizzle, type MySql2Database } from "drizzle-orm/mysql2";
import { type Connection, type ConnectionOptions, createPool, type Pool } from "mysql2";
import { type Address, optionsFor } from "./address.ts";

/** Whatever the server's own defaults: reads take no row locks, see only what is committed, and give times in UTC. */
const SET_UP = [
  "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
  "SET autocommit = 1, time_zone = '+00:00', sql_mode = '', sql_select_limit = 18446744073709551615",
];

const TICK_MS = 250;

const DIALECT = new MySqlDialect();

/** Too many connections, shutting down, and a connection or query that was killed. */
const DOWN_ERRORS = [1040, 1053, 1317, 1927, 4031];

export const errnoOf = (error: unknown): number | undefined => (error as NodeJS.ErrnoException).errno;

/** Whether the server cannot be reached, as opposed to refusing what was asked. */
export function isDown(error: unknown): boolean {
  const { fatal, sqlState } = error as { fatal?: boolean; sqlState?: string };
  return DOWN_ERRORS.includes(errnoOf(error) ?? 0) || (fatal === true && !sqlState);
}

const socketOf = (connection: Connection): Socket => (connection as unknown as { stream: Socket }).stream;

function cut(connection: Connection): void {
  connection.destroy();
  socketOf(connection).destroy();
}

/** Connections to one database. */
export class Database {
  readonly name: string;
  readonly options: ConnectionOptions;
  readonly #pool: Pool;
  readonly #orm: MySql2Database;
  readonly #connections = new Set<Connection>();

  private constructor(address: Address) {
    this.name = address.database;
    this.options = optionsFor(address);
    this.#pool = createPool({ ...this.options, connectionLimit: 4 });
    this.#orm = drizzle(this.#pool);
    this.#pool.on("connection", (connection) => {
      this.#connections.add(connection);
      socketOf(connection).once("close", () => this.#connections.delete(connection));
      for (const statement of SET_UP)
        connection.query(statement, (error) => error && socketOf(connection).destroy(error));
    });
  }

  static async open(address: Address): Promise<Database> {
    const database = new Database(address);
    try {
      await database.ping();
      return database;
    } catch (error) {
      database.close();
      const lacksTls = (error as NodeJS.ErrnoException).code === "HANDSHAKE_NO_SSL_SUPPORT";
      if (!lacksTls || address.sslMode !== "PREFERRED") throw error;
      return Database.open({ ...address, sslMode: "DISABLED" });
    }
  }

  ping(): Promise<unknown> {
    return this.rows(sql`SELECT 1`);
  }

  /** The user, as a GRANT would name it. */
  async account(): Promise<string> {
    const [{ user = "" } = {}] = await this.rows(sql`SELECT CURRENT_USER() AS user`);
    return user.replace(/^(.*)@(.*)$/, "'$1'@'$2'");
  }

  table(name: string): SQL {
    return sql`${sql.identifier(this.name)}.${sql.identifier(name)}`;
  }

  async rows<R = Record<string, string>>(query: SQL): Promise<R[]> {
    try {
      return (await this.#orm.execute(query))[0] as unknown as R[];
    } catch (error) {
      throw error instanceof DrizzleQueryError ? error.cause : error;
    }
  }

  /** Lends one connection. It is cut if the work fails or outlasts the patience, which undoes any transaction. */
  async borrow<T>(patienceMs: number, work: (orm: MySql2Database) => Promise<T>): Promise<T> {
    const lending = promisify(this.#pool.getConnection).call(this.#pool);
    const { promise: silence, reject } = Promise.withResolvers<never>();
    // Counted in ticks, so that the server is not blamed for a pause of this process.
    let waitedMs = 0;
    const timer = setInterval(() => {
      waitedMs += TICK_MS;
      if (waitedMs >= patienceMs)
        reject(Object.assign(new Error(`No answer in ${patienceMs / 1000} s`), { fatal: true }));
    }, TICK_MS);
    try {
      const connection = await Promise.race([lending, silence]);
      const result = await Promise.race([work(drizzle(connection)), silence]);
      connection.release();
      return result;
    } catch (error) {
      lending.then(cut, () => {});
      throw error instanceof DrizzleQueryError ? error.cause : error;
    } finally {
      clearInterval(timer);
    }
  }

  /** For many rows. Drizzle's own results are held whole, and cost a call and an object for each value. */
  each(query: SQL, take: (values: unknown[]) => void): Promise<void> {
    const { sql: text, params } = DIALECT.sqlToQuery(query);
    return new Promise((resolve, reject) => {
      this.#pool.getConnection((error, connection) => {
        if (error) return reject(error);
        connection.once("error", reject);
        connection
          .query({ sql: text, rowsAsArray: true }, params)
          .on("result", take as (row: unknown) => void)
          .on("error", reject)
          .on("end", () => {
            connection.off("error", reject).release();
            resolve();
          });
      });
    });
  }

  /** Calls under way fail at once. */
  close(): void {
    for (const connection of this.#connections) socketOf(connection).destroy(new Error("Closed by Freshet"));
    this.#pool.end(() => {});
  }
}
