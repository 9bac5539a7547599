import type { TableSchema } from "../../model/mod.ts";
import type { Flush, FlushSteps } from "../flushes.ts";
import type { BatchMark, TableChanges } from "../sink.ts";
import { Block, type BlockFormat, blockFormat } from "./block.ts";
import type { Journal } from "./journal.ts";
import type { Layout } from "./layout.ts";
import { Pace } from "./pace.ts";
import type { Server } from "./server.ts";

/** Enough for one insert to be parsed while others wait for the disk. */
const INSERTS_AT_ONCE = 4;

/** By table. */
export type Blocks = Map<string, Block>;

/** A flush is one insert for each table, any of which is safe to repeat. */
export class Writer implements FlushSteps<Blocks> {
  readonly #formats = new WeakMap<TableSchema, BlockFormat>();
  readonly #pace = new Pace();

  constructor(
    private readonly server: Server,
    private readonly layout: Layout,
    private readonly journal: Journal,
  ) {}

  noRows(): Blocks {
    return new Map();
  }

  gather(blocks: Blocks, version: number, tables: readonly TableChanges[]): void {
    for (const { table, changes } of tables) {
      if (changes.length === 0) continue;
      const format = this.#formats.getOrInsertComputed(table, () => blockFormat(table, this.layout));
      blocks.getOrInsertComputed(table.name, () => new Block(format)).add(version, changes);
    }
  }

  record(marks: readonly BatchMark[]): Promise<void> {
    return this.server.persist(() => this.journal.record(marks));
  }

  async store({ rows: blocks, shards }: Flush<Blocks>): Promise<number> {
    const { server, layout, journal } = this;
    // New rows would hide that a table was emptied. A lone writer has checked with its marks.
    if (shards.size > 0) await server.persist(() => journal.check());
    const queue = blocks.entries();
    const insertAll = async (): Promise<void> => {
      for (const [table, block] of queue) {
        const bytes = block.encode();
        await server.persist(() => server.insert(layout.stored(table), "Native", bytes));
      }
    };
    await Promise.all(Array.from({ length: INSERTS_AT_ONCE }, insertAll));
    await server.persist(() => journal.note(blocks.keys(), shards));
    const rows = blocks.values().reduce((sum, block) => sum + block.rows, 0);
    return this.#pace.pauseMs(performance.now(), blocks.size, rows);
  }
}
