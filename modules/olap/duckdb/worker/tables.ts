import type { DuckDBConnection } from "@duckdb/node-api";
import type { TableSchema } from "../../../model/mod.ts";
import { spanning, type Times } from "../layout.ts";
import type { Block } from "../protocol.ts";
import { Chunks } from "./vectors.ts";

/** The prepared tables, and the way to append to them. */
export class Tables {
  readonly #tables = new Map<string, { readonly schema: TableSchema; readonly chunks: Chunks }>();

  add(schema: TableSchema): void {
    this.#tables.set(schema.name, { schema, chunks: new Chunks(schema) });
  }

  schemaOf(name: string): TableSchema {
    return this.#named(name).schema;
  }

  /** Appends to the table of that name in the connection's own catalog. */
  async append(connection: DuckDBConnection, name: string, blocks: readonly Block[]): Promise<void> {
    const { chunks } = this.#named(name);
    const appender = await connection.createAppender(name);
    try {
      for (const block of blocks) for (const chunk of chunks.of(block)) appender.appendDataChunk(chunk);
    } finally {
      appender.closeSync();
    }
  }

  #named(name: string): { readonly schema: TableSchema; readonly chunks: Chunks } {
    const table = this.#tables.get(name);
    if (!table) throw new Error(`${name} was not prepared`);
    return table;
  }
}

/** The times of the rows that these blocks may replace, or null if they replace none. */
export const replacedBy = (blocks: readonly Block[]): Times | null =>
  spanning(blocks.flatMap((block) => block.replaces ?? []));
