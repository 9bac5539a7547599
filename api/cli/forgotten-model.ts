// FRESHET_MODEL is easy to forget, and the commerce model that runs without it knows neither the tables nor the secrets.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SetupError } from "../errors.ts";
import type { Settings } from "../settings/settings.ts";

const ADVICE =
  "There is a model.ts here, but FRESHET_MODEL is not set. To run it: export FRESHET_MODEL=model.ts";

function isForgotten(): boolean {
  if (process.env.FRESHET_MODEL?.trim() || !existsSync("model.ts")) return false;
  return readFileSync("model.ts", "utf8").includes("freshet/model");
}

/** Keeps the commerce model out of the data folder beside a model.ts. A server that has the folder has its model too. */
export function heedingModel(settings: Settings): Settings {
  if (!isForgotten() || existsSync(join(settings.dataDir, "owner.json"))) return settings;
  if (!process.env.FRESHET_DATA_DIR?.trim())
    throw new SetupError(`${ADVICE}\nFor the commerce model, name a folder in FRESHET_DATA_DIR`);
  process.once("exit", (code) => code === 1 && console.error(ADVICE));
  return settings;
}
