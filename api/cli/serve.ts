import { once } from "node:events";
import { type Server, startServer } from "../server.ts";
import type { Settings } from "../settings/settings.ts";

export async function serve(settings: Settings): Promise<void> {
  const interrupted = interruption();
  // A start may be waiting for a server, and is as safe to abandon as to kill.
  const server = await Promise.race([startServer(settings), once(interrupted, "abort").then(() => null)]);
  if (!server) return;
  console.log(`Freshet is listening on ${server.url}, with its data in ${server.folder.path}`);
  await runUntil(interrupted, server);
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
