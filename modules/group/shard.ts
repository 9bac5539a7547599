import { setTimeout } from "node:timers/promises";
import { Fenced, Lost } from "../links/mod.ts";
import type { ShardWriter } from "../olap/mod.ts";
import { type GenerationParts, type LocalEngine, startLocalEngine } from "../runtime/mod.ts";
import type { StateStore } from "../state/mod.ts";
import { Dispatch } from "./dispatch.ts";
import { JOURNAL_LOST, Journal } from "./journal.ts";
import { requireStored } from "./loss.ts";
import type { GroupParts } from "./parts.ts";

/** Each batch makes one in every shard that it sends to, so without a pause they would shrink to single records. */
const LINGER_MS = 50;
const STORE_CHECK_MS = 5000;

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
  /** Its process still answers from another generation. */
  readonly isHidden: boolean;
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
  // Only a later owner can have left anything that the journal does not know of.
  const fenceOrLoss = async (error: unknown): Promise<never> => {
    throw error instanceof Fenced && !(await journal.isTakenOver()) ? new Lost(JOURNAL_LOST) : error;
  };
  const store = opened.adopt(await stores.claim(index, journal.epoch).catch(fenceOrLoss), (it) => it.close());
  const writer = opened.adopt((await sink.writerFor?.(index)) as ShardWriter, (it) => it.close());
  if (writer.storedBatch > (journal.found.marks.at(-1)?.number ?? 0)) await fenceOrLoss(new Fenced());
  const expirer = index === 0 ? sink : null;
  const { publisher, isHidden = false } = generation;
  const dispatch = new Dispatch(
    { journal, log, writer, publisher, expirer, onProgress },
    await log.parcelsEnd(),
  );
  const engine = await startLocalEngine({
    ...generation,
    shard: { index, count, agreeOn },
    log: opened.adopt(log.readerFor(index), (it) => it.close()),
    store,
    sink: dispatch,
    cacheBytesMax: generation.cacheBytesMax / count,
    lingerMs: generation.lingerMs ?? LINGER_MS,
  });
  dispatch.resume(engine.runner.batches, engine.runner.taken.position);
  requireStored(index, writer.storedBatch, dispatch.completion.stored);
  const released = opened.adopt(new AbortController(), (it) => it.abort());
  watchStore(store, engine, released.signal).catch(() => {});
  const held = opened.move();
  return {
    index,
    epoch: journal.epoch,
    isHidden,
    engine,
    dispatch,
    [Symbol.asyncDispose]: () => held.disposeAsync(),
  };
}

/** With no input a shard would not notice that its state is gone, and those who read that state would wait for ever. */
async function watchStore(store: StateStore, { runner }: LocalEngine, signal: AbortSignal): Promise<void> {
  for (;;) {
    await setTimeout(STORE_CHECK_MS, null, { signal, ref: false });
    // A save brings the failure out in the runner.
    await store.read("", []).catch(() => runner.save());
  }
}
