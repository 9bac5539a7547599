import type { BigIntStats } from "node:fs";
import { glob, opendir, readdir, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileProblem } from "../input-file.ts";

/** A file as it was last seen. */
export interface Sighting {
  readonly path: string;
  /** With its device. */
  readonly inode: string;
  readonly size: number;
  readonly modifiedMs: number;
  /** Changes with its permissions too. */
  readonly changedMs: number;
  /** The pattern does not match its name. */
  readonly isRotated: boolean;
}

export type Report = (path: string, problem: string) => void;

/** What rotation adds to a name: `.1`, `-20240305`, `.2.gz`. */
const ROTATION = /(?:[._-]\d[\d._-]*(?:\.gz)?|\.gz)$/;

/** The files that a pattern matches, and those that rotation made of them, by inode. */
export async function list(pattern: string, report: Report): Promise<Map<string, Sighting>> {
  const base = baseOf(pattern);
  // A glob passes over a folder that it cannot read.
  await opendir(base).then(
    (folder) => folder.close(),
    (error) => report(base, fileProblem(error) ?? `${error}`),
  );
  const matching = new Set(await Array.fromAsync(glob(pattern)));
  const longer = pattern.endsWith("*") ? [] : await Array.fromAsync(glob(`${pattern}[._-]*`));
  const rotated = longer.filter((path) => ROTATION.test(path) && !matching.has(path));
  return byInode([...rotated, ...matching], (path) => sight(path, !matching.has(path), report));
}

/** Every file in these folders, any of which may be a log under a new name. */
export async function listFolders(folders: Iterable<string>): Promise<Map<string, Sighting>> {
  const pathsIn = async (folder: string): Promise<string[]> =>
    (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
  return byInode((await Promise.all(Array.from(folders, pathsIn))).flat(), (path) => sight(path, true));
}

/** Null if there is no plain file there. */
export async function sight(path: string, isRotated: boolean, report?: Report): Promise<Sighting | null> {
  try {
    const stats = await stat(path, { bigint: true });
    if (!stats.isFile()) return null;
    const [size, modifiedMs, changedMs] = [Number(stats.size), Number(stats.mtimeMs), Number(stats.ctimeMs)];
    return { path, inode: inodeOf(stats), size, modifiedMs, changedMs, isRotated };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") report?.(path, fileProblem(error) ?? `${error}`);
    return null;
  }
}

export const inodeOf = ({ dev, ino }: BigIntStats): string => `${dev}:${ino}`;

/** The deepest folder that holds all that the pattern can match. */
export function baseOf(pattern: string): string {
  return dirname(pattern.replace(/[*?[{].*/s, "*"));
}

async function byInode(
  paths: readonly string[],
  see: (path: string) => Promise<Sighting | null>,
): Promise<Map<string, Sighting>> {
  const sightings = await Promise.all(paths.map(see));
  return new Map(sightings.flatMap((seen) => (seen ? [[seen.inode, seen]] : [])));
}
