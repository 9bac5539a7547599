// Nothing can stop DuckDB while it parses or plans, and a short statement can make either take hours and gigabytes.
// So a user's statement is first parsed and planned in a process that has no data, and that ends itself if it goes too far.
import { type ChildProcess, fork } from "node:child_process";
import { fileURLToPath } from "node:url";
import pLimit from "p-limit";
import { unlessAborted } from "../../../links/mod.ts";
import type { TableSchema } from "../../../model/mod.ts";
import { refuseSql } from "../../sql/user-sql.ts";
import { LABELS, literal, tableDdl } from "../layout.ts";
import type { Statement } from "../protocol.ts";

const PROGRAM = fileURLToPath(new URL("./rehearsal-main.ts", import.meta.url));
/** The process starts with the first statement, and ends this long after the last. */
const IDLE_MS = 300_000;

export class Rehearsal {
  readonly #inTurn = pLimit(1);
  #child: ChildProcess | undefined;
  #idle: NodeJS.Timeout | undefined;
  readonly #closing = new AbortController();

  /** The statement's tree, as `json_serialize_sql` gives it. */
  async parse(sql: string, signal: AbortSignal): Promise<string> {
    const parsing = `SELECT json_serialize_sql(${literal(sql)}, skip_null := true, skip_empty := true)`;
    return (await this.#run(parsing, signal)) ?? refuseSql("it cannot be parsed");
  }

  /** Any mistake is left for the real run to name. */
  async plan({ sql }: Statement, tables: Iterable<TableSchema>, signal: AbortSignal): Promise<void> {
    await this.#run([...[LABELS, ...tables].map(tableDdl), `EXPLAIN ${sql}`].join(";\n"), signal);
  }

  close(): void {
    this.#closing.abort(new Error("DuckDB: the database is closing"));
    this.#endChild();
  }

  #endChild(): void {
    clearTimeout(this.#idle);
    this.#child?.kill("SIGKILL");
    this.#child = undefined;
  }

  /** Gives the first value of the result, or null after an error. */
  #run(sql: string, signal: AbortSignal): Promise<string | null> {
    const outcome = this.#inTurn(async () => {
      for (const stop of [signal, this.#closing.signal]) stop.throwIfAborted();
      clearTimeout(this.#idle);
      this.#idle = setTimeout(() => this.#endChild(), IDLE_MS);
      if (!this.#child?.connected) this.#child = fork(PROGRAM, { execArgv: [] });
      const reply = await replyOf(this.#child, sql);
      if (reply) return reply.value;
      this.#closing.signal.throwIfAborted();
      this.#endChild();
      return refuseSql("it takes too long, or too much memory, to plan: simplify it");
    });
    return unlessAborted(outcome, signal);
  }
}

/** Null if the process was killed. */
function replyOf(child: ChildProcess, sql: string): Promise<{ value: string | null } | null> {
  const { promise, resolve, reject } = Promise.withResolvers<{ value: string | null } | null>();
  const ended = (code: number | null): void =>
    code === null ? resolve(null) : reject(new Error(`The process that plans SQL ended with code ${code}`));
  child.on("message", resolve).on("exit", ended).on("error", reject).send(sql);
  return promise.finally(() => child.off("message", resolve).off("exit", ended).off("error", reject));
}
