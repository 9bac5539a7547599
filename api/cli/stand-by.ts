import { existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { Hono } from "hono";
import { roomIn } from "../../modules/ingestion/mod.ts";
import { listen } from "../host.ts";
import { DISK_FULL, refusal } from "../http/errors.ts";
import type { Settings } from "../settings/settings.ts";

const LOOK_EVERY_MS = 1000;

/** Holds the port while the warehouse is closed, to tell callers why. Resolves once the data folder has room. */
export async function standBy({ host, port, dataDir }: Settings): Promise<void> {
  const app = new Hono()
    .get("/healthz", (context) => context.json({ status: "ok" }))
    .all("*", (context) => refusal(DISK_FULL, context));
  const listener = listen(host, port, app.fetch);
  do await setTimeout(LOOK_EVERY_MS);
  while (existsSync(dataDir) && !roomIn(dataDir).fits(0));
  await listener.stop();
}
