import { SHADOW } from "./outlet.ts";
import type { Column } from "./schema/column.ts";
import type { Address } from "./server/address.ts";
import { readCatalog, uniqueKeysOf } from "./server/catalog.ts";
import { Database } from "./server/database.ts";
import { Server } from "./server/server.ts";
import { scan } from "./snapshot/scan.ts";

export interface ListedTable {
  readonly name: string;
  readonly columns: readonly Column[];
  /** The primary key first. */
  readonly keys: readonly string[][];
  /** As JSON, just as a snapshot logs them. A column that is not wanted is null. */
  rows(isWanted: (column: string) => boolean): AsyncIterable<readonly string[]>;
}

/** Lends out the tables that the collector could follow. It needs no grant but SELECT. */
export async function withTables<T>(
  address: Address,
  use: (tables: ListedTable[]) => Promise<T>,
): Promise<T> {
  const database = await Database.open(address);
  try {
    const server = await Server.of(database);
    const tables: ListedTable[] = [];
    for (const [name, { columns }] of (await readCatalog(server)).tables) {
      if (columns.length === 0 || SHADOW.test(name)) continue;
      tables.push({
        name,
        columns,
        keys: await uniqueKeysOf(server, name),
        async *rows(isRead) {
          const policy = { isRead, isSecret: (column: string) => !isRead(column) };
          for await (const { rows } of scan(server, name, policy, {})) yield rows;
        },
      });
    }
    return await use(tables.sort((a, b) => a.name.localeCompare(b.name, "en")));
  } finally {
    database.close();
  }
}
