import { readFile, truncate, writeFile } from "node:fs/promises";
import type { DuckDBConnection } from "@duckdb/node-api";

const BAD_ENTRY = /Corrupt WAL file: entry at byte position (\d+)/;

/**
 * DuckDB passes over a last write that was cut short, but refuses one that has its full length and not all its bytes.
 * Cut there, the tables are merely older, and the log brings them level.
 */
export async function attach(connection: DuckDBConnection, sql: string, path: string): Promise<void> {
  try {
    await connection.run(sql);
  } catch (error) {
    const [, position] = BAD_ENTRY.exec((error as Error).message) ?? [];
    if (position === undefined) throw error;
    const [wal, bytes] = [`${path}.wal`, Number(position)];
    await writeFile(`${wal}.torn-${bytes}`, (await readFile(wal)).subarray(bytes));
    await truncate(wal, bytes);
    await connection.run(sql);
  }
}
