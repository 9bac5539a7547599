import { furthest } from "../ingestion/mod.ts";
import type { BatchMark, Sink } from "../olap/mod.ts";
import { memoOf, type Storage } from "../runtime/mod.ts";
import type { StateStore } from "../state/mod.ts";
import { startGroupEngine } from "./group-engine.ts";
import { tailOf } from "./journal.ts";
import { noteLoss } from "./loss.ts";
import type { GroupParts } from "./parts.ts";
import { total } from "./standing.ts";

/** A group's generation, as each process sees it. Closing its store and sink closes all the parts. */
export function sharedStorage(group: GroupParts): Storage {
  return {
    store: sharedStore(group),
    sink: sharedSink(group),
    lost: group.lost,
    startShared: (generation) => startGroupEngine(group, generation),
  };
}

type Tables = Pick<GroupParts, "count" | "log" | "sink" | "lost">;

/** Its last batches are in the journals. */
export function sharedSink(group: Tables): Sink {
  const noneIfLost = (error: unknown): Promise<BatchMark[]> =>
    noteLoss(group, error) ? Promise.resolve([]) : Promise.reject(error);
  return Object.assign(group.sink, { lastBatches: () => lastBatchOf(group).catch(noneIfLost) });
}

function sharedStore({ stores, log }: GroupParts): StateStore {
  const refuse = (): never => {
    throw new Error("Only its shards use a group's state");
  };
  return {
    read: refuse,
    keys: refuse,
    commit: refuse,
    claim: refuse,
    clear: refuse,
    drop: () => log.drop().then(() => stores.drop()),
    async close() {
      stores.close();
      log.close();
    },
  };
}

/** The last batches of all the shards, as one. */
async function lastBatchOf({ count, log }: Tables): Promise<BatchMark[]> {
  const tapes = Array.from({ length: count }, (_, shard) => log.tapeOf(shard));
  const tails = await Promise.all(tapes.map(async (tape) => tailOf(tape, await tape.end())));
  const marks = tails.flatMap(({ marks }) => marks.at(-1) ?? []);
  const memos = marks.map(memoOf);
  const to = log.withoutParcels(furthest(...marks.map(({ to }) => to)));
  const memo = {
    ...memos[0],
    beginnings: log.withoutParcels(furthest(...memos.map(({ beginnings }) => beginnings))),
    databases: Object.assign({}, ...memos.map(({ databases }) => databases)),
    horizons: furthest(...memos.map(({ horizons }) => horizons ?? {})),
  };
  return marks.length > 0 ? [{ number: total(marks.map(({ number }) => number)), from: to, to, memo }] : [];
}
