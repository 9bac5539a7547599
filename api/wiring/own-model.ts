// With FRESHET_MODEL forgotten, the commerce model would store the secrets of the user's own, and replace its tables.
import { resolve } from "node:path";
import { commerce } from "../../modules/commerce/mod.ts";
import type { Model } from "../../modules/model/mod.ts";
import type { Roster } from "../../modules/rebuild/mod.ts";
import { SetupError } from "../errors.ts";

const secretsOf = ({ sources }: Model): Set<string> =>
  new Set(sources.flatMap(({ name, secrets }) => secrets.map((secret) => `${name}/${secret}`)));

const tablesOf = ({ tables }: Model): Set<string> => new Set(tables.map(({ name }) => name));

/** What to call a model that the commerce model must not replace by mistake. Null if it only adds tables to that. */
export function ownNameOf(model: Model, path: string | undefined): string | null {
  if (tablesOf(model).isSupersetOf(tablesOf(commerce)) && secretsOf(model).isSubsetOf(secretsOf(commerce)))
    return null;
  return path === undefined ? "a program's own model" : resolve(path);
}

export function requireNoOwnModel({ ownModel }: Roster): void {
  if (ownModel !== null)
    throw new SetupError(
      `This warehouse last ran ${ownModel}, but FRESHET_MODEL is not set: set it. ` +
        'To change to the commerce model, name a file that has `export { commerce as default } from "freshet/commerce"`',
    );
}
