import { distance, LogGap, type LogReader } from "../ingestion/mod.ts";
import type { BatchMark } from "../olap/mod.ts";
import { State, type StateStore } from "../state/mod.ts";
import { checkpointIn } from "./checkpoints.ts";
import { FORMAT_VERSION, memoOf } from "./memo.ts";

/** The stored parts disagree, and going on would give wrong answers. */
export class RecoveryError extends Error {
  override readonly name = "RecoveryError";
}

function requireFormat(last: BatchMark | undefined): void {
  const { format } = memoOf(last);
  if (format !== FORMAT_VERSION)
    throw new RecoveryError(
      `The tables have format ${format}, and this Freshet reads ${FORMAT_VERSION}: upgrade it`,
    );
}

/** Opens state that is not ahead of the sink, from which the log can bring the two level. */
export async function openState(
  store: StateStore,
  log: LogReader,
  last: BatchMark | undefined,
  cacheBytesMax: number,
): Promise<State> {
  requireFormat(last);
  const { lineage, beginnings } = memoOf(last);
  let state = await State.open(store, cacheBytesMax);
  const saved = checkpointIn(state);
  const usable =
    last &&
    saved.lineage === lineage &&
    saved.batch <= last.number &&
    distance(last.to, saved.position) === 0;
  const from = { ...beginnings, ...(usable ? saved.position : {}) };
  await log.read(from, { bytesMax: 1, until: last?.to, whole: !usable }).catch((error: unknown) => {
    if (usable || !(error instanceof LogGap)) throw error;
    throw new RecoveryError(
      `${error.message}. The replay has to start there, as the tables or their state are new or were lost. ` +
        "Nothing was changed: restore them from a backup, go back to the earlier model, settings or version of Freshet, " +
        "or start afresh with another FRESHET_DATA_DIR (on Kafka, another FRESHET_NAMESPACE)",
    );
  });
  await requireWhole(log, last);
  if (!usable) {
    await store.clear();
    state = await State.open(store, cacheBytesMax);
  }
  Object.assign(checkpointIn(state), { lineage, position: from });
  return state;
}

/** Opens the state of tables that stand still. Only its notes are read. */
export async function openOutdatedState(
  store: StateStore,
  log: LogReader,
  last: BatchMark | undefined,
): Promise<State> {
  requireFormat(last);
  await requireWhole(log, last);
  const state = await State.open(store, 0);
  checkpointIn(state).position = last?.to ?? {};
  return state;
}

async function requireWhole(log: LogReader, last: BatchMark | undefined): Promise<void> {
  // A partition that is no longer read stays in positions, but has no end.
  const lost = distance({ ...last?.to, ...(await log.end()) }, last?.to ?? {});
  if (lost > 0) {
    throw new RecoveryError(
      `The tables hold ${lost} records that the log has lost. Restore the log, or remove the tables to rebuild them from what it has`,
    );
  }
}
