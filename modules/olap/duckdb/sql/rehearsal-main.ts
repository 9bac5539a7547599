// The process of rehearsal.ts. DuckDB works on another thread, so this one is free to watch it.
import { DuckDBInstance } from "@duckdb/node-api";

/** CPU time, so that a busy machine refuses no more than an idle one. */
const CPU_MS_MAX = 2000;
const MEMORY_BYTES_MAX = 384 * 2 ** 20;
const VALUE_CHARS_MAX = 2 ** 24;
const LOOK_EVERY_MS = 20;

/** An ordinary exit would wait for DuckDB's thread. */
const end = (): void => void process.kill(process.pid, "SIGKILL");

const opening = DuckDBInstance.create(":memory:", {
  threads: "1",
  enable_external_access: "false",
  autoinstall_known_extensions: "false",
  autoload_known_extensions: "false",
});

async function firstValueOf(sql: string): Promise<string | null> {
  const connection = await (await opening).connect();
  const before = process.cpuUsage();
  const watch = setInterval(() => {
    const { user, system } = process.cpuUsage(before);
    if ((user + system) / 1000 > CPU_MS_MAX || process.memoryUsage.rss() > MEMORY_BYTES_MAX) end();
  }, LOOK_EVERY_MS);
  try {
    // Closing rolls back, so the tables are gone again.
    const value = String((await connection.runAndReadAll(`BEGIN; ${sql}`)).value(0, 0));
    if (value.length > VALUE_CHARS_MAX) end();
    return value;
  } catch {
    return null;
  } finally {
    clearInterval(watch);
    connection.closeSync();
  }
}

process.on("message", async (sql: string) => process.send?.({ value: await firstValueOf(sql) }));
process.on("disconnect", end);
