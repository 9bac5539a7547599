// Attaches the ways in for files: followed logs, `freshet import`, and the log server's address.
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { Hono } from "hono";
import { SnapshotDates, Tail } from "../../modules/files/mod.ts";
import { recordsIn, slicesOf } from "../../modules/ingestion/mod.ts";
import { suggest } from "../../modules/query/mod.ts";
import { SetupError } from "../errors.ts";
import { applogRoutes } from "../http/applog.ts";
import { importRoutes } from "../http/import.ts";
import type { TailSetting } from "../settings/tail.ts";
import type { ExtensionParts, OpenExtension } from "./extension.ts";

export const openFiles: OpenExtension = async (parts) => {
  const { settings, warehouse, control, logId } = parts;
  const tails = await Promise.all(settings.tail.map((setting) => openTail(setting, parts)));
  const dates = new SnapshotDates(control.shelf(`import/${logId}`));
  const hasApplog = warehouse.parts.model.sources.some(({ name }) => name === "applog");
  return {
    routes: importRoutes(warehouse, dates).route("/", hasApplog ? applogRoutes(warehouse) : new Hono()),
    async status() {
      const statuses = await Promise.all(tails.map((tail) => tail.status()));
      return { tail: statuses.map((status, index) => ({ ...settings.tail[index], ...status })) };
    },
    start() {
      // A warehouse that fails reports that itself.
      for (const tail of tails)
        warehouse.ready.then(
          () => tail.start(),
          () => {},
        );
    },
    async close() {
      await Promise.all(tails.map((tail) => tail.close()));
    },
  };
};

async function openTail(
  { source, pattern }: TailSetting,
  { warehouse, control, logId }: ExtensionParts,
): Promise<Tail> {
  const { model, links, now } = warehouse.parts;
  const sources = model.sources.map(({ name }) => name);
  if (!sources.includes(source))
    throw new SetupError(
      `FRESHET_TAIL names the source ${source}, which the model lacks. ${suggest(source, sources)}`,
    );
  if ((await stat(pattern).catch(() => null))?.isDirectory())
    throw new SetupError(
      `FRESHET_TAIL names the folder ${pattern}: name its files, as in ${join(pattern, "*.log")}`,
    );
  return Tail.open({
    pattern,
    control,
    name: `${logId}/${source}=${pattern}`,
    deliver: (origin, lines) =>
      warehouse.intake.takeRecords(
        { source, origin, receivedMs: now(), snapshot: null },
        slicesOf(recordsIn(lines)),
      ),
    warn: (message) => links.notices.warn(message),
  });
}
