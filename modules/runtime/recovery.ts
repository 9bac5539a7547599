import { distance, type Log, LogGap } from "../ingestion/mod.ts";
import type { BatchMark } from "../olap/mod.ts";
import { State, type StateStore } from "../state/mod.ts";
import { checkpointIn } from "./checkpoints.ts";

/** The stored parts disagree, and going on would give wrong answers. */
export class RecoveryError extends Error {
  override readonly name = "RecoveryError";
}

/** Opens state that is not ahead of the sink, from which the log can bring the two level. */
export async function openState(
  store: StateStore,
  log: Log,
  last: BatchMark | null,
  cacheBytesMax: number,
): Promise<State> {
  const lost = distance(await log.end(), last?.to ?? {});
  if (lost > 0) {
    throw new RecoveryError(
      `The tables hold ${lost} records that the log has lost. Restore the log, or remove the tables to rebuild them from what it has`,
    );
  }
  const state = await State.open(store, cacheBytesMax);
  const { batch, position } = checkpointIn(state);
  const usable = batch <= (last?.number ?? 0) && distance(last?.to ?? {}, position) === 0;
  await log.read(usable ? position : {}, { bytesMax: 1 }).catch((error: unknown) => {
    if (!(error instanceof LogGap)) throw error;
    throw new RecoveryError(
      `${error.message}. These tables have to be built from there, as they or their state are new or were lost. ` +
        "Nothing was changed: go back to the earlier model and FRESHET_DATABASES, restore a backup, or use a new data folder",
    );
  });
  if (usable) return state;
  await store.clear();
  return State.open(store, cacheBytesMax);
}
