import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { Hono } from "hono";
import { type PlaceOf, Routing } from "../../modules/routing/mod.ts";
import { ENGINE_REVISION, fingerprintOf, generationName, type Storage } from "../../modules/runtime/mod.ts";
import { type AcceptedDrift, driftRoutes, driftStatus } from "../http/drift.ts";
import { routeRoutes, routeStatus } from "../http/routes.ts";
import type { Settings } from "../settings/settings.ts";
import { ROUTES } from "./data-folder.ts";
import type { ExtensionParts, OpenExtension } from "./extension.ts";
import { leads, openShared } from "./group.ts";
import { freePlace, openPlace } from "./place.ts";
import { settingsFor } from "./sites.ts";

/** A route's DuckDB has this much of the model's memory, but never less than DuckDB needs. */
const SINK_MEMORY = { share: 1 / 3, bytesMin: 128 * 2 ** 20 };

export const openRoutes: OpenExtension = async (parts) => {
  const { warehouse, control, settings, rebuilds, group } = parts;
  // A group's routes are filled in its own sink from the start, so they have none to move from.
  const present = group ? settings : (settingsFor(settings, rebuilds.member.sink) ?? settings);
  const routing = await Routing.open({
    warehouse,
    control,
    placeOf: routePlace(parts, present),
    leads: group && (() => leads(group)),
  });
  warehouse.followers = routing;
  if (!group) rebuilds.moveFollowers = (signal) => routing.move(routePlace(parts, settings), signal);
  const accepted: AcceptedDrift = control.shelf("accepted drift", { outlastsOutage: true });
  return {
    routes: new Hono().route("/", routeRoutes(routing)).route("/", driftRoutes(warehouse, accepted)),
    status: async () => ({
      routes: Object.fromEntries(
        Array.from(routing.routes, ([table, runner]) => [table, routeStatus(runner)]),
      ),
      drift: await driftStatus(warehouse, accepted),
    }),
    close: () => routing.close(),
  };
};

/** Beside the model's generations, since a change of the model leaves a route as it is. */
function routePlace(parts: ExtensionParts, given: Settings): PlaceOf {
  const [{ sink }, { group }] = [given, parts];
  const { zone, links } = parts.warehouse.parts;
  const settings = { ...given, sink: sink.kind === "duckdb" ? withLessMemory(sink) : sink };
  return (id, model, databases) => {
    const recipe = [id, ENGINE_REVISION, fingerprintOf(model), databases.toSorted(), parts.logId, sink.kind];
    const generation = generationName([recipe, zone.timezone, ...(group ? ["shared"] : [])]);
    const home = join(parts.folder.path, ROUTES, id);
    const place = { generation, folder: join(home, generation), zone, links };
    const source = model.sources[0]?.name ?? null;
    const open = async (): Promise<Storage> => {
      if (group) return openShared(settings, place, group, { count: 1, source });
      await mkdir(place.folder, { recursive: true });
      return openPlace(settings, place);
    };
    return {
      open,
      async remove() {
        await rm(home, { recursive: true, force: true });
        await (group ? dropStorage(await open()) : freePlace(settings, place));
      },
    };
  };
}

async function dropStorage({ store, sink }: Storage): Promise<void> {
  await Promise.all([store, sink].map((part) => part.drop?.().finally(() => part.close())));
}

function withLessMemory<T extends { readonly memoryBytesMax: number }>(sink: T): T {
  return {
    ...sink,
    memoryBytesMax: Math.max(SINK_MEMORY.bytesMin, Math.floor(sink.memoryBytesMax * SINK_MEMORY.share)),
  };
}
