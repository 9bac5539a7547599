import { rebuildRoutes } from "../http/rebuild.ts";
import type { OpenExtension } from "./extension.ts";

/** It opens after the routes, which a rebuild may have to move. */
export const openRebuild: OpenExtension = async ({ rebuilds, warehouse, settings }) => {
  await rebuilds.begin(settings.rebuildsItself);
  return {
    earlyRoutes: rebuildRoutes(rebuilds),
    status: () => ({ outdated: warehouse.isOutdated, rebuild: rebuilds.status }),
    close: () => rebuilds.close(),
  };
};
