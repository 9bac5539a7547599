import { type SpawnOptions, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";

/** A process and its children, which outlive whoever started them. */
export interface ProcessGroup {
  pid: number;
  /** Tells the leader from a later process that is given the same id. */
  startedAt: string | undefined;
}

export async function startGroup(
  [program = "", ...args]: string[],
  logPath: string,
  options: SpawnOptions,
): Promise<ProcessGroup> {
  const log = openSync(logPath, "w");
  const child = spawn(program, args, { ...options, detached: true, stdio: ["ignore", log, log] });
  await once(child, "spawn").finally(() => closeSync(log));
  child.unref();
  const pid = child.pid as number;
  return { pid, startedAt: startTime(pid) };
}

export function isAlive({ pid, startedAt }: ProcessGroup): boolean {
  return startedAt !== undefined && startTime(pid) === startedAt;
}

export function killGroup(group: ProcessGroup): void {
  if (isAlive(group)) process.kill(-group.pid, "SIGKILL");
}

/** Undefined once the process has ended, even if nobody has reaped it. */
function startTime(pid: number): string | undefined {
  const { stdout, error } = spawnSync("ps", ["-o", "stat=,lstart=", "-p", String(pid)], {
    encoding: "utf8",
    env: { PATH: process.env.PATH },
  });
  if (error) throw new Error(`Cannot run ps (Debian: apt-get install procps): ${error.message}`);
  return /^[^Z\s]\S*\s+(.+)/.exec(stdout.trim())?.[1];
}
