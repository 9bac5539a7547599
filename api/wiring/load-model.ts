import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { commerce } from "../../modules/commerce/mod.ts";
import type { Model } from "../../modules/model/mod.ts";
import { SetupError } from "../errors.ts";
import { provideModules } from "../host.ts";

export async function loadModel(path: string | undefined): Promise<Model> {
  if (path === undefined) return commerce;
  if (!existsSync(path)) throw new SetupError(`Cannot load the model: there is no file ${resolve(path)}`);
  // A model is made of the running Freshet's classes, whichever other copy is installed beside it.
  provideModules({
    "freshet/model": () => import("../../modules/model/mod.ts"),
    "freshet/commerce": () => import("../../modules/commerce/mod.ts"),
  });
  const loaded: { default?: Partial<Model> } = await import(pathToFileURL(resolve(path)).href).catch(
    (error: Error) => {
      throw new SetupError(`Cannot load the model ${path}: ${error.message}`);
    },
  );
  if (!loaded.default?.nodes)
    throw new SetupError(`Cannot load the model ${path}: its default export must be model({ ... })`);
  return loaded.default as Model;
}
