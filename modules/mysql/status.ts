import { setTimeout } from "node:timers/promises";
import type { Progress } from "./progress.ts";
import { showPlace } from "./server/place.ts";
import type { Session } from "./session.ts";

/** A server that hangs must not keep the status from saying so. */
const PATIENCE_MS = 1000;

export interface MysqlStatus {
  readonly database: string;
  /** The binlog is followed during a snapshot too. */
  readonly phase: "connecting" | "snapshot" | "following";
  readonly error?: string;
  /** All before here is in the log. */
  readonly position: string | null;
  readonly behind_bytes: number | null;
  /** The tables that are being read, or wait to be. */
  readonly snapshots: Record<string, { rows: number; rows_estimated: number | null; error?: string }>;
  readonly warnings: readonly string[];
}

export async function statusOf(
  database: string,
  { epoch, copies }: Progress,
  session: Session | null,
  trouble: string | null,
  warnings: readonly string[],
): Promise<MysqlStatus> {
  const reached = epoch?.checkpoint.reached;
  const behind = reached && session?.parts.server.bytesAfter(reached).catch(() => null);
  const snapshots = (session?.copier.pending ?? [...copies.keys()]).map((table) => {
    const error = session?.copier.failures.get(table)?.reason;
    const estimate = session?.catalog.rowsEstimated.get(table) ?? null;
    return [table, { rows: copies.get(table)?.rows ?? 0, rows_estimated: estimate, error }] as const;
  });
  return {
    database,
    phase: session ? (snapshots.length > 0 ? "snapshot" : "following") : "connecting",
    ...(trouble && { error: trouble }),
    position: reached ? showPlace(reached) : null,
    behind_bytes: (await Promise.race([behind, setTimeout(PATIENCE_MS, null, { ref: false })])) ?? null,
    snapshots: Object.fromEntries(snapshots),
    warnings,
  };
}
