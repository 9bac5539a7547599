import { RowsLost, type ShardWriter } from "../olap/mod.ts";
import { type GenerationParts, type LocalEngine, startLocalEngine } from "../runtime/mod.ts";
import { Dispatch } from "./dispatch.ts";
import { Journal } from "./journal.ts";
import type { GroupParts } from "./parts.ts";

/** Each batch makes one in every shard that it sends to, so without a pause they would shrink to single records. */
const LINGER_MS = 50;

export interface ShardParts {
  readonly generation: GenerationParts;
  readonly group: GroupParts;
  agreeOn(source: string, database: string): Promise<string>;
  onProgress(): void;
}

/** One shard, from its claim until this process stops running it. */
export interface Shard extends AsyncDisposable {
  readonly index: number;
  readonly epoch: number;
  readonly engine: LocalEngine;
  readonly dispatch: Dispatch;
}

/** Takes a shard over from whoever had it. The journal is claimed first, so the state cannot be ahead of what it gives. */
export async function claimShard(
  index: number,
  { generation, group, agreeOn, onProgress }: ShardParts,
): Promise<Shard> {
  const { count, log, stores, sink } = group;
  await using opened = new AsyncDisposableStack();
  const journal = await Journal.claim(log.tapeOf(index));
  const store = opened.adopt(await stores.claim(index, journal.epoch), (it) => it.close());
  const writer = opened.adopt((await sink.writerFor?.(index)) as ShardWriter, (it) => it.close());
  if (writer.storedBatch < journal.found.stored)
    throw new RowsLost(
      `The sink has lost rows of Freshet's: shard ${index} is back at batch ${writer.storedBatch} of ${journal.found.stored}. Restart Freshet, which then rebuilds them from the log`,
    );
  const expirer = index === 0 ? sink : null;
  const dispatch = new Dispatch({ journal, log, writer, expirer, onProgress }, await log.parcelsEnd());
  const engine = await startLocalEngine({
    ...generation,
    shard: { index, count, agreeOn },
    log: opened.adopt(log.readerFor(index), (it) => it.close()),
    store,
    sink: dispatch,
    cacheBytesMax: generation.cacheBytesMax / count,
    lingerMs: generation.lingerMs ?? LINGER_MS,
  });
  dispatch.passed = engine.runner.taken.position;
  const held = opened.move();
  return { index, epoch: journal.epoch, engine, dispatch, [Symbol.asyncDispose]: () => held.disposeAsync() };
}
