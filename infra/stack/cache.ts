import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export const IS_ROOT = process.getuid?.() === 0;

/** Shared by all checkouts. Not in root's home, which the user who runs the search servers cannot enter. */
export const CACHE =
  process.env.STACK_CACHE ?? (IS_ROOT ? "/var/cache/freshet" : join(homedir(), ".cache", "freshet"));

/** Something to install. The name includes the version, so that a new version is a new install. */
export interface Package {
  name: string;
  install(folder: string): Promise<unknown>;
}

const underWay = new Map<string, Promise<string>>();

/** The package's folder, installed first if the cache lacks it. */
export function installed(wanted: Package): Promise<string> {
  const folder = underWay.get(wanted.name) ?? install(wanted);
  underWay.set(wanted.name, folder);
  return folder;
}

/** Each install has a folder to itself and is published by a link, so none is ever seen half done. */
async function install({ name, install }: Package): Promise<string> {
  const link = join(CACHE, name);
  if (existsSync(link)) return link;
  console.error(`Installing ${name} into ${CACHE}`);
  mkdirSync(join(CACHE, "installs"), { recursive: true });
  const folder = mkdtempSync(join(CACHE, "installs", `${name}-`));
  try {
    chmodSync(folder, 0o755);
    await install(folder);
    symlinkSync(folder, link);
  } catch (error) {
    rmSync(folder, { recursive: true });
    const anotherWasQuicker = existsSync(link);
    if (!anotherWasQuicker) throw new Error(`Cannot install ${name}: ${(error as Error).message}`);
  }
  return link;
}
