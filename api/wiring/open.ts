// The one place that chooses adapters and wires the modules together.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Hono } from "hono";
import { pino } from "pino";
import { Zone } from "../../modules/calendar/mod.ts";
import { DiskLog } from "../../modules/ingestion/mod.ts";
import type { Model } from "../../modules/model/mod.ts";
import { DuckDbSink } from "../../modules/olap/mod.ts";
import { fingerprintOf, Warehouse } from "../../modules/runtime/mod.ts";
import { LevelStore } from "../../modules/state/mod.ts";
import { createApp } from "../http/app.ts";
import type { Settings } from "../settings.ts";
import { DataFolder } from "./data-folder.ts";
import { loadModel } from "./load-model.ts";

export interface Freshet {
  readonly app: Hono;
  readonly warehouse: Warehouse;
  readonly folder: DataFolder;
  /** Lets commands on this machine in without the admin token. */
  readonly localToken: string;
  close(): Promise<void>;
}

/** Opens the warehouse and its API, without listening. */
export async function openFreshet(settings: Settings, given?: Model): Promise<Freshet> {
  const model = given ?? (await loadModel(settings.modelPath));
  const logger = pino(
    { level: settings.logLevel, base: null, timestamp: pino.stdTimeFunctions.isoTime },
    process.stderr,
  );
  const unlessStarted = new AsyncDisposableStack();
  const held = <T extends { close(): Promise<void> }>(part: T): T =>
    unlessStarted.adopt(part, () => part.close());
  try {
    const folder = held(await DataFolder.open(settings.dataDir));
    const zones = { set: settings.timezone, usual: new Zone(model.timezone).timezone };
    const { timezone, generation } = await folder.settle(
      { model: fingerprintOf(model), databases: settings.databases.toSorted() },
      zones,
    );
    const warehouse = await Warehouse.start({
      model,
      zone: new Zone(timezone),
      log: held(await DiskLog.open(join(folder.path, "log"), { retentionMs: settings.logRetentionMs })),
      store: held(await LevelStore.open(join(generation, "state"))),
      sink: held(
        await DuckDbSink.open(join(generation, "tables.duckdb"), {
          memoryBytesMax: settings.sinkMemoryBytes,
        }),
      ),
      databases: settings.databases,
      cacheBytesMax: settings.stateCacheBytes,
      now: Date.now,
    });
    const localToken = randomUUID();
    const tokens = settings.adminToken === undefined ? [] : [settings.adminToken, localToken];
    const app = createApp({ warehouse, tokens, logger });
    return {
      app,
      warehouse,
      folder,
      localToken,
      close: () => warehouse.close().finally(() => folder.close()),
    };
  } catch (error) {
    await unlessStarted.disposeAsync();
    throw error;
  }
}
