import { type ChildProcess, spawn } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { CACHE } from "./cache.ts";
import { Instance } from "./instance.ts";
import type { Options } from "./server.ts";
import type { ServerName } from "./servers/mod.ts";

export const ROOT = resolve(import.meta.dirname, "../..");
export const CHECKOUT_ID = createHash("sha256").update(ROOT).digest("hex").slice(0, 8);

/** This checkout's instances, in groups: `kept` from `up` to `down`, and one for each process that has its own. */
const GROUPS = join(CACHE, "running", `${basename(ROOT)}-${CHECKOUT_ID}`);
const KEPT = "kept";

export function kept(name: ServerName): Instance | undefined {
  return Instance.at(join(GROUPS, KEPT, name));
}

/** Starts an instance that runs until its group is removed. */
export async function keep(name: ServerName, options?: Options): Promise<Instance> {
  const instance = kept(name) ?? (await Instance.create(name, join(GROUPS, KEPT, name), options));
  await instance.start();
  return instance;
}

let janitor: ChildProcess | undefined;

/** The group that is removed when this process ends, or the one that its parent handed down. */
export function ownGroup(): string {
  if (process.env.STACK_GROUP) return process.env.STACK_GROUP;
  if (!janitor) janitor = removeGroupAtExit(String(process.pid));
  return String(process.pid);
}

/** A new instance in this process's group, not yet started. */
export function own(name: ServerName, options?: Options): Promise<Instance> {
  return Instance.create(name, join(GROUPS, ownGroup(), `${name}-${randomUUID().slice(0, 8)}`), options);
}

/** A shell waits on a pipe from this process, which closes however the process ends, even by SIGKILL. */
function removeGroupAtExit(group: string): ChildProcess {
  const command = [process.execPath, join(import.meta.dirname, "main.ts"), "remove-group", group];
  const shell = spawn("sh", ["-c", 'read -r _; exec "$@"', "sh", ...command], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  shell.unref();
  return shell;
}

export async function removeGroup(group: string): Promise<void> {
  const folder = join(GROUPS, group);
  await Promise.all(entries(folder).map((name) => Instance.at(join(folder, name))?.kill()));
  rmSync(folder, { recursive: true, force: true });
}

export async function removeAll(): Promise<void> {
  await Promise.all(entries(GROUPS).map(removeGroup));
}

function entries(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}
