// The one place that wires the modules together.
import { join } from "node:path";
import type { Hono } from "hono";
import { pino } from "pino";
import { Zone } from "../../modules/calendar/mod.ts";
import { SqliteControl } from "../../modules/control/mod.ts";
import { Links } from "../../modules/links/mod.ts";
import type { Model } from "../../modules/model/mod.ts";
import { withRiskReports } from "../../modules/risk/mod.ts";
import { fingerprintOf, Warehouse } from "../../modules/runtime/mod.ts";
import { Tokens } from "../http/access/tokens.ts";
import { createApp } from "../http/app.ts";
import type { Settings } from "../settings/settings.ts";
import { DataFolder } from "./data-folder.ts";
import type { Extension } from "./extension.ts";
import { EXTENSIONS } from "./extensions.ts";
import { loadModel } from "./load-model.ts";
import { openOds } from "./ods.ts";
import { generationOf, openSink, openStore, type Place } from "./place.ts";

export interface Freshet {
  readonly app: Hono;
  readonly warehouse: Warehouse;
  readonly folder: DataFolder;
  readonly extensions: readonly Extension[];
  /** Lets commands on this machine in without a token of their own. */
  readonly localToken: string;
  close(): Promise<void>;
}

/** Opens the warehouse and its API, without listening. */
export async function openFreshet(settings: Settings, given?: Model): Promise<Freshet> {
  const declared = given ?? (await loadModel(settings.modelPath));
  const logger = pino(
    { level: settings.logLevel, base: null, timestamp: pino.stdTimeFunctions.isoTime },
    process.stderr,
  );
  const links = new Links(logger);
  await using opened = new AsyncDisposableStack();
  const folder = hold(opened, await DataFolder.open(settings.dataDir));
  const manifest = await folder.identify({
    set: settings.timezone,
    usual: new Zone(declared.timezone).timezone,
  });
  const zone = new Zone(manifest.timezone);
  const control = hold(opened, new SqliteControl(join(folder.path, "control.sqlite")));
  const model = withRiskReports(declared, control, Date.now);

  await using untilStarted = new AsyncDisposableStack();
  const { logId, wrap, ...ods } = await openOds(settings, {
    model,
    zone,
    links,
    folder: { path: folder.path, id: manifest.id },
  });
  hold(untilStarted, ods.log);
  if (!settings.kafka && manifest.generations.some(({ log = logId }) => log !== logId)) {
    logger.warn(
      `${folder.path} has been used with Kafka, but FRESHET_KAFKA_BROKERS is not set: this is another warehouse, on the embedded log`,
    );
  }
  const recipe = { model: fingerprintOf(model), databases: settings.databases.toSorted(), log: logId };
  const generation = generationOf(recipe, zone);
  const place: Place = { folder: await folder.generation(manifest, recipe), generation, zone, links };
  const warehouse = await Warehouse.start({
    ...ods,
    model,
    zone,
    links,
    store: hold(untilStarted, await openStore(settings, place)),
    sink: wrap(hold(untilStarted, await openSink(settings, place))),
    databases: settings.databases,
    cacheBytesMax: settings.stateCacheBytes,
    now: Date.now,
    expectsFollowers: true,
  });
  // From here the warehouse closes its parts.
  untilStarted.move();
  // Nothing can close while it waits for a server that is down.
  const holdRunning = <T extends { close(): Promise<void> }>(part: T): T =>
    opened.adopt(part, () => {
      links.giveUp();
      return part.close();
    });
  holdRunning(warehouse);

  const extensions: Extension[] = [];
  for (const open of EXTENSIONS) {
    const extension = await open({ settings, warehouse, control, place, logId, extensions });
    if (extension) extensions.push(holdRunning(extension));
  }

  const tokens = await Tokens.open(control.shelf("tokens"), settings.adminToken);
  const app = createApp({ warehouse, tokens, open: settings.open, logger, extensions });
  const running = opened.move();
  return {
    app,
    warehouse,
    folder,
    extensions,
    localToken: tokens.local,
    close: () => running.disposeAsync(),
  };
}

function hold<T extends { close(): Promise<void> }>(stack: AsyncDisposableStack, part: T): T {
  return stack.adopt(part, () => part.close());
}
