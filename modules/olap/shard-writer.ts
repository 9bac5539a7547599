import { and, type Plan, type PlanRunner } from "../query/mod.ts";
import type { Flushes } from "./flushes.ts";
import type { ShardWriter } from "./sink.ts";

/** A column that every shared table can be filtered by: the shard that wrote a row's standing version. */
export const SHARD_COLUMN = "_shard";

export function shardWriter<Rows>(
  sink: Pick<PlanRunner, "query">,
  flushes: Flushes<Rows>,
  shard: number,
  storedBatch: number,
): ShardWriter {
  const ofShard = ({ table, where, ...rest }: Plan): Plan => ({
    ...rest,
    table: { ...table, columns: { ...table.columns, [SHARD_COLUMN]: { kind: "integer" } } },
    where: and(where, { test: "in", of: SHARD_COLUMN, values: [shard] }),
  });
  return {
    storedBatch,
    write: (batch, tables) => flushes.addOfShard(shard, batch, tables),
    query: (plan, signal) => sink.query(ofShard(plan), signal),
    // What is under way is as harmless as any late write, and nothing else is held.
    close: () => {},
  };
}
