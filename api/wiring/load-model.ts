import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { commerce } from "../../modules/commerce/mod.ts";
import type { Model } from "../../modules/model/mod.ts";
import manifest from "../../package.json" with { type: "json" };
import { SetupError } from "../errors.ts";
import { resolveAs } from "../host.ts";

/** A model imports the running Freshet, whether or not that or another copy is installed beside it. */
const OWN_EXPORTS = new Map(
  Object.entries(manifest.exports).map(([name, { default: file }]) => [
    manifest.name + name.slice(1),
    fileURLToPath(new URL(`../../${file}`, import.meta.url)),
  ]),
);

export async function loadModel(path: string | undefined): Promise<Model> {
  if (path === undefined) return commerce;
  if (!existsSync(path)) throw new SetupError(`Cannot load the model: there is no file ${resolve(path)}`);
  resolveAs(OWN_EXPORTS);
  const loaded: { default?: Partial<Model> } = await import(pathToFileURL(resolve(path)).href).catch(
    (error: Error) => {
      throw new SetupError(`Cannot load the model ${path}: ${error.message}`);
    },
  );
  if (!loaded.default?.nodes)
    throw new SetupError(`Cannot load the model ${path}: its default export must be model({ ... })`);
  return loaded.default as Model;
}
