import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { Hono } from "hono";
import type { Model } from "../../modules/model/mod.ts";
import { type RoutePlace, Routing } from "../../modules/routing/mod.ts";
import { fingerprintOf } from "../../modules/runtime/mod.ts";
import { type AcceptedDrift, driftRoutes, driftStatus } from "../http/drift.ts";
import { routeRoutes, routeStatus } from "../http/routes.ts";
import type { ExtensionParts, OpenExtension } from "./extension.ts";
import { generationOf, openSink, openStore } from "./place.ts";

/** A route's DuckDB has this much of the model's memory, but never less than DuckDB needs. */
const SINK_MEMORY = { share: 1 / 3, bytesMin: 128 * 2 ** 20 };

export const openRoutes: OpenExtension = async (parts) => {
  const { warehouse, control } = parts;
  const routing = await Routing.open({
    warehouse,
    control,
    placeOf: (...recipe) => routePlace(parts, ...recipe),
  });
  warehouse.followers = routing;
  const accepted: AcceptedDrift = control.shelf("accepted drift");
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
function routePlace(
  parts: ExtensionParts,
  id: string,
  model: Model,
  databases: readonly string[],
): RoutePlace {
  const recipe = {
    route: id,
    model: fingerprintOf(model),
    databases: databases.toSorted(),
    log: parts.logId,
  };
  const generation = generationOf(recipe, parts.place.zone);
  const home = join(parts.place.folder, "..", "routes", id);
  const place = { ...parts.place, generation, folder: join(home, generation) };
  const { sink, redisUrl } = parts.settings;
  const settings = { ...parts.settings, sink: sink.kind === "duckdb" ? withLessMemory(sink) : sink };
  return {
    openStore: () => openStore(settings, place),
    async openSink() {
      await mkdir(place.folder, { recursive: true });
      return openSink(settings, place);
    },
    async remove(tables) {
      await rm(home, { recursive: true, force: true });
      if (redisUrl !== undefined) {
        const store = await openStore(settings, place);
        await store.clear().finally(() => store.close());
      }
      if (sink.kind !== "duckdb") {
        const opened = await openSink(settings, place);
        await opened
          .prepare(tables)
          .then(() => opened.drop?.())
          .finally(() => opened.close());
      }
    },
  };
}

function withLessMemory<T extends { readonly memoryBytesMax: number }>(sink: T): T {
  return {
    ...sink,
    memoryBytesMax: Math.max(SINK_MEMORY.bytesMin, Math.floor(sink.memoryBytesMax * SINK_MEMORY.share)),
  };
}
