// Each part is copied after those that must not be ahead of it: the collectors' positions and the state, then the tables,
// and the log last. A start from the copy is then no different from one after a crash.
import { existsSync } from "node:fs";
import { chmod, cp, mkdir, readdir, realpath, rename, rm } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import { syncPath } from "../../modules/ingestion/mod.ts";
import type { Member } from "../../modules/rebuild/mod.ts";
import { FORMAT_VERSION, type Storage } from "../../modules/runtime/mod.ts";
import { SetupError } from "../errors.ts";
import type { Settings } from "../settings/settings.ts";
import { CONTROL, type DataFolder, LOG, MANIFEST, ROSTER, ROUTES, writeJson } from "../wiring/data-folder.ts";
import type { ExtensionParts } from "../wiring/extension.ts";
import { copyPlace, folderOf } from "../wiring/place.ts";
import { CONTENTS, type Contents, DATA, seal } from "./contents.ts";

export function requireEmbedded({ kafka, redisUrl, sink }: Settings, tablesIn: string = sink.kind): void {
  const onServers = [
    ...(kafka ? ["the log is in Kafka"] : []),
    ...(redisUrl ? ["the state is in Redis"] : []),
    ...[...new Set([tablesIn, sink.kind])]
      .filter((kind) => kind !== "duckdb")
      .map((kind) => `the tables are in ${kind}`),
  ];
  if (onServers.length > 0)
    throw new SetupError(
      `A backup is of the embedded parts, but ${onServers.join(" and ")}. Use the servers' own tools, and copy the data folder while Freshet is stopped`,
    );
}

/** What a kill leaves of a backup. Only the same warehouse may clear it away, as another may still be writing. */
const unfinishedOf = ({ id }: DataFolder): string => `unfinished-${id}`;

/** Makes the folder for a backup, or throws if it may not be there. */
export async function prepareFolder(path: string, folder: DataFolder): Promise<void> {
  const made = await mkdir(path, { recursive: true, mode: 0o700 }).catch(({ message }: Error) => {
    throw new SetupError(`Cannot make the folder ${path}: ${message}`);
  });
  if (`${await realpath(path)}${sep}`.startsWith(`${await realpath(folder.path)}${sep}`)) {
    if (made) await rm(made, { recursive: true });
    throw new SetupError(`${path} is within the data folder: back up to somewhere else`);
  }
  await rm(join(path, unfinishedOf(folder)), { recursive: true, force: true });
  if ((await readdir(path)).some((name) => name !== "lost+found"))
    throw new SetupError(`${path} is not empty: back up to a new folder`);
  await chmod(path, 0o700);
}

/** Into a prepared folder, which a failure leaves empty. */
export async function takeBackup(
  path: string,
  parts: ExtensionParts,
  signal: AbortSignal,
): Promise<Contents> {
  const unfinished = join(path, unfinishedOf(parts.folder));
  await mkdir(unfinished, { mode: 0o700 });
  try {
    await parts.rebuilds.steadily((irreplaceable) => copyParts(unfinished, parts, irreplaceable, signal));
    const taken = parts.warehouse.parts.zone.format(Date.now());
    const contents = { format: FORMAT_VERSION, taken, ...(await seal(unfinished)) };
    await rename(unfinished, join(path, DATA));
    await writeJson(join(path, CONTENTS), contents);
    await syncPath(dirname(path));
    return contents;
  } finally {
    await rm(unfinished, { recursive: true, force: true });
  }
}

async function copyParts(
  target: string,
  parts: ExtensionParts,
  irreplaceable: readonly Member[],
  signal: AbortSignal,
): Promise<void> {
  const { warehouse, control, folder, logId } = parts;
  const { generations } = warehouse;
  await control.copyTo?.(join(target, CONTROL));

  const open = new Map<string, Storage>(generations.map((own) => [folderOf(own.parts.store), own.parts]));
  // Others can be made again from the log, and a restored warehouse does that when it needs them.
  const kept = await Promise.all(irreplaceable.map(({ name }) => folder.generation(name, logId)));
  for (const place of new Set([...open.keys(), ...kept, ...(await placesOfRoutes(folder.path))])) {
    signal.throwIfAborted();
    const [storage, copy] = [open.get(place), join(target, relative(folder.path, place))];
    await (storage ? copyPlace(storage, copy) : cp(place, copy, { recursive: true }));
  }
  await warehouse.parts.log.copyTo?.(join(target, LOG));
  for (const name of [ROSTER, MANIFEST]) await cp(join(folder.path, name), join(target, name));
  if (new Set(warehouse.generations).symmetricDifference(new Set(generations)).size > 0)
    throw new SetupError("A route changed during the backup: take it again");
}

async function placesOfRoutes(dataPath: string): Promise<string[]> {
  const within = async (path: string): Promise<string[]> =>
    existsSync(path) ? (await readdir(path)).map((name) => join(path, name)) : [];
  const homes = await within(join(dataPath, ROUTES));
  return (await Promise.all(homes.map(within))).flat();
}
