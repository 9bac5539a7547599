import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { SetupError } from "../errors.ts";
import type { Settings } from "../settings/settings.ts";
import { MANIFEST } from "../wiring/data-folder.ts";
import { Client } from "./client.ts";

/** Connects for a job on a warehouse as it is: none is made, and no rebuild begins by itself. */
export async function maintain(settings: Settings, job: (client: Client) => Promise<void>): Promise<void> {
  if (!settings.kafka && !existsSync(join(settings.dataDir, MANIFEST)))
    throw new SetupError(
      `There is no warehouse in ${resolve(settings.dataDir)}: set FRESHET_DATA_DIR to its folder`,
    );
  await Client.use({ ...settings, rebuildsItself: false }, job);
}
