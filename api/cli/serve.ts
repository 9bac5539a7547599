import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { isDiskFull, reasonOf } from "../../modules/links/mod.ts";
import { type Server, startServer } from "../server.ts";
import type { Settings } from "../settings/settings.ts";
import { loggerFor } from "../wiring/logger.ts";
import { standBy } from "./stand-by.ts";

/** Docker kills 10 s after its SIGTERM. */
const STOP_MS_MAX = 8500;

export async function serve(given: Settings): Promise<void> {
  const [interrupted, logger] = [interruption(), loggerFor(given)];
  // They may be files on a disk that is full.
  for (const output of [process.stdout, process.stderr]) output.on("error", () => {});
  const whenInterrupted = once(interrupted, "abort").then(() => null);
  // Deno would die at a limit on the size of files, where the write should fail.
  process.on("SIGXFSZ", () => {});
  let settings = given;

  const run = async (): Promise<void> => {
    // A start may be waiting for a server, and is as safe to abandon as to kill.
    const server = await Promise.race([startServer(settings), whenInterrupted]);
    if (!server) return;
    console.log(`Freshet is listening on ${server.url}, with its data in ${server.folder.path}`);
    settings = { ...settings, port: server.port };
    await runUntil(interrupted, server);
  };
  // After a failed write, LevelDB and DuckDB take no more until they are opened again.
  const runDespiteFullDisk = async (): Promise<void> => {
    while (!interrupted.aborted) {
      await run().catch((error: unknown) => {
        if (!isDiskFull(error)) throw error;
        logger.error(
          `The disk of ${settings.dataDir} is full, so Freshet waits for room: ${reasonOf(error)}`,
        );
        return Promise.race([standBy(settings), whenInterrupted]);
      });
    }
  };
  const overdue = whenInterrupted
    .then(() => setTimeout(STOP_MS_MAX, null, { ref: false }))
    .then(() => logger.warn("Stopping without saving the state. The next start replays the rest of the log"));
  await Promise.race([runDespiteFullDisk(), overdue]);
}

/** Aborts at Ctrl-C or SIGTERM. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => controller.abort());
  return controller.signal;
}

/** Serves until the signal, or until the warehouse fails. Either way it then closes. */
export async function runUntil(signal: AbortSignal, server: Server): Promise<void> {
  try {
    if (!signal.aborted) await Promise.race([once(signal, "abort"), server.warehouse.stopped]);
  } finally {
    await server.close();
  }
}
