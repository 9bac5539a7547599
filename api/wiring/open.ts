// The one place that wires the modules together.
import type { Hono } from "hono";
import { Zone } from "../../modules/calendar/mod.ts";
import { Links, Unavailable } from "../../modules/links/mod.ts";
import type { Model } from "../../modules/model/mod.ts";
import { Rebuilds, Roster, recipeOf } from "../../modules/rebuild/mod.ts";
import { withRiskReports } from "../../modules/risk/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import { Tokens, tokenShelf } from "../http/access/tokens.ts";
import { createApp } from "../http/app.ts";
import type { Settings } from "../settings/settings.ts";
import { openControl } from "./control.ts";
import { DataFolder } from "./data-folder.ts";
import type { Extension } from "./extension.ts";
import { EXTENSIONS } from "./extensions.ts";
import { leads, obstacleIn, sharingOf } from "./group.ts";
import { loadModel } from "./load-model.ts";
import { loggerFor } from "./logger.ts";
import { openOds } from "./ods.ts";
import { ownNameOf, requireNoOwnModel } from "./own-model.ts";
import { sitesOf } from "./sites.ts";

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
export function openFreshet(settings: Settings, given?: Model): Promise<Freshet> {
  return openParts(settings, given).catch((error: unknown) => Promise.reject(causeOf(error)));
}

/** A warehouse that fails during the start makes a later part fail, and gives its reason only as it is closed. */
function causeOf(error: unknown): unknown {
  if (!(error instanceof SuppressedError)) return error;
  const ofClosing = causeOf(error.error);
  return ofClosing instanceof Unavailable ? causeOf(error.suppressed) : ofClosing;
}

async function openParts(settings: Settings, given?: Model): Promise<Freshet> {
  const declared = given ?? (await loadModel(settings.modelPath));
  const logger = loggerFor(settings);
  const links = new Links(logger);
  await using opened = new AsyncDisposableStack();
  const folder = hold(opened, await DataFolder.open(settings.dataDir));
  const zone = new Zone(
    await folder.identify({ set: settings.timezone, usual: new Zone(declared.timezone).timezone }),
  );
  const control = hold(opened, await openControl(settings, folder, links));
  const model = withRiskReports(declared, control, Date.now);
  const modelPath = given ? undefined : settings.modelPath;
  const { databases, shards, stateCacheBytes: cacheBytesMax } = settings;
  const reading = {
    timezone: zone.timezone,
    databases: databases.toSorted(),
    ...(!obstacleIn(settings) && { shards }),
  };
  const recipe = await recipeOf(declared, modelPath, reading);
  const sharing = sharingOf(settings, recipe, model);

  await using untilStarted = new AsyncDisposableStack();
  const {
    logId,
    note,
    publishing,
    group: seated,
    shardTopics,
    ...ods
  } = await openOds(settings, { model, zone, links, folder, sharing });
  const group = seated && { ...seated, control };
  hold(untilStarted, ods.log);
  if (!settings.kafka && folder.hasServedKafka) {
    logger.warn(
      `${folder.path} has been used with Kafka, but FRESHET_KAFKA_BROKERS is not set: this is another warehouse, on the embedded log`,
    );
  }
  const roster = await Roster.open(note, logId);
  if (!given && modelPath === undefined) requireNoOwnModel(roster);
  const rebuilds = await Rebuilds.open({
    warehouse: {
      ...ods,
      model,
      zone,
      links,
      databases,
      cacheBytesMax,
      now: Date.now,
      expectsFollowers: true,
    },
    recipe,
    sites: sitesOf(settings, { folder, logId, zone, links, group, shardTopics, control }),
    roster,
    publishing,
    peers: group && { leads: () => leads(group), isAlone: () => group.seat.processes === 1 },
  });
  const { warehouse } = rebuilds;
  // From here the warehouse closes its parts.
  untilStarted.move();
  // Nothing can close while it waits for a server that is down.
  const holdRunning = <T extends { close(): Promise<void> }>(part: T): T =>
    opened.adopt(part, () => {
      links.giveUp();
      return part.close();
    });
  holdRunning(warehouse);
  await folder.confirm();
  await roster.noteOwnModel(ownNameOf(declared, modelPath));

  const extensions: Extension[] = [];
  for (const open of EXTENSIONS) {
    const extension = await open({
      settings,
      warehouse,
      control,
      rebuilds,
      folder,
      logId,
      group,
      extensions,
    });
    if (extension) extensions.push(holdRunning(extension));
  }

  const tokens = await Tokens.open(tokenShelf(control), settings.adminToken);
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
