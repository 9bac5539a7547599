import { existsSync } from "node:fs";
import { cp, mkdir, readdir, rename, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { syncPath } from "../../modules/ingestion/mod.ts";
import { FORMAT_VERSION } from "../../modules/runtime/mod.ts";
import { SetupError } from "../errors.ts";
import { DataFolder, RESTORING, readJson, UNVERIFIED } from "../wiring/data-folder.ts";
import { CONTENTS, type Contents, contentsSchema, DATA, seal } from "./contents.ts";

const NOT_DATA = /^(lock|lost\+found|replaced-.*)$/;

export interface Restored {
  readonly contents: Contents;
  /** Where all that the data folder held is now. */
  readonly aside: string | null;
}

/** Nothing in the data folder is touched until the whole backup has been copied and verified, and nothing is deleted. */
export async function restore(backup: string, dataDir: string, replaces: boolean): Promise<Restored> {
  const contents = await contentsOf(backup);
  await using held = new AsyncDisposableStack();
  const { path } = held.adopt(await DataFolder.open(dataDir), (folder) => folder.close());
  const [unverified, verified] = [join(path, UNVERIFIED), join(path, RESTORING)];
  const present = (await readdir(path)).filter((name) => !NOT_DATA.test(name) && name !== UNVERIFIED);
  if (present.length > 0 && !replaces)
    throw new SetupError(
      `${path} is not empty: set FRESHET_DATA_DIR to a new folder, or add --replace to move its contents aside`,
    );

  const clear = (): Promise<void> => rm(unverified, { recursive: true, force: true });
  await clear();
  held.defer(clear);
  await cp(join(backup, DATA), unverified, { recursive: true, preserveTimestamps: true });
  const { files } = await seal(unverified);
  const wrong = Object.keys({ ...contents.files, ...files }).find(
    (name) => files[name] !== contents.files[name],
  );
  if (wrong !== undefined) {
    const fault = wrong in files ? "is not as it was written" : "is missing";
    throw new SetupError(
      `The backup is damaged: ${join(backup, DATA, wrong)} ${fault}. Nothing was restored`,
    );
  }

  // From here until the last step, no Freshet starts on what may be half of each.
  await mkdir(verified, { recursive: true });
  await syncPath(path);
  const old = present.filter((name) => name !== RESTORING);
  const aside =
    old.length > 0 ? join(path, `replaced-${new Date().toISOString().replaceAll(":", "")}`) : null;
  if (aside) await moveAll(old, path, aside);
  await moveAll(await readdir(unverified), unverified, path);
  await rmdir(verified);
  await syncPath(path);
  return { contents, aside };
}

async function contentsOf(backup: string): Promise<Contents> {
  const { data } = contentsSchema.safeParse(await readJson(join(backup, CONTENTS)));
  if (!data || !existsSync(join(backup, DATA)))
    throw new SetupError(
      `${backup} is not a backup, or one that was never finished: it needs ${CONTENTS} and ${DATA}/`,
    );
  if (data.format !== FORMAT_VERSION)
    throw new SetupError(
      `The backup has format ${data.format}, and this Freshet reads ${FORMAT_VERSION}: upgrade it`,
    );
  return data;
}

async function moveAll(names: readonly string[], from: string, to: string): Promise<void> {
  await mkdir(to, { recursive: true, mode: 0o700 });
  for (const name of names) await rename(join(from, name), join(to, name));
  await syncPath(to);
}
