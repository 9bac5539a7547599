import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { IS_ROOT, installed } from "./cache.ts";
import { freePort, isFree } from "./ports.ts";
import { isAlive, killGroup, type ProcessGroup, startGroup } from "./process-group.ts";
import { lastLines, run } from "./run.ts";
import type { Launch, Options } from "./server.ts";
import { SERVERS, type ServerName } from "./servers/mod.ts";

const PATIENCE_MS = 240_000;
const NOBODY = 65_534;

interface Saved extends Launch {
  name: ServerName;
  ports: number[];
  group?: ProcessGroup;
}

/** One server as a local process. All about it is in its folder, so any process can kill or restart it. */
export class Instance {
  /** Shared by callers that come at once, so that they launch one process. */
  private starting?: Promise<void>;

  private constructor(readonly folder: string) {}

  static at(folder: string): Instance | undefined {
    return existsSync(join(folder, "instance.json")) ? new Instance(folder) : undefined;
  }

  static async create(name: ServerName, folder: string, options: Options = {}): Promise<Instance> {
    const server = SERVERS[name];
    if (server.unavailable) throw new Error(server.unavailable);
    const home = await installed(server.package);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(join(folder, ".."), { recursive: true });
    mkdirSync(folder, { mode: 0o700 });
    const [port, peerPort] = [await freePort(), await freePort()];
    const launch = await server.prepare({ home, folder, port, peerPort }, options);
    if (IS_ROOT && server.refusesRoot) await run(["chown", "-R", `${NOBODY}:${NOBODY}`, folder]);
    const instance = new Instance(folder);
    instance.save({ ...launch, name, ports: [port, peerPort] });
    return instance;
  }

  get url(): string {
    return this.saved.url;
  }

  /** What the server has printed since its last start. */
  get log(): string {
    return readFileSync(this.logPath, "utf8");
  }

  /** Starts it unless it runs, on the same ports and data as before, and waits until it serves. */
  start(): Promise<void> {
    this.starting ??= this.launch().finally(() => {
      this.starting = undefined;
    });
    return this.starting;
  }

  private async launch(): Promise<void> {
    const { name, url, command, env } = this.saved;
    const server = SERVERS[name];
    if (!this.isRunning()) {
      const dropRoot = ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"];
      const prefix = IS_ROOT && server.refusesRoot ? dropRoot : [];
      const options = { cwd: this.folder, env: { ...process.env, ...env } };
      this.save({ ...this.saved, group: await startGroup([...prefix, ...command], this.logPath, options) });
    }
    await this.waitTo("start", async () => {
      if (!this.isRunning()) throw new Error(`${name} ended while starting:\n${lastLines(this.log)}`);
      return server.isReady({ url, log: this.log });
    });
  }

  /** SIGKILL. */
  async kill(): Promise<void> {
    const { group, ports } = this.saved;
    if (!group || !isAlive(group)) return;
    killGroup(group);
    await this.waitTo(
      "end",
      async () => !isAlive(group) && (await Promise.all(ports.map(isFree))).every(Boolean),
    );
  }

  /** Ends it and deletes its data. */
  async remove(): Promise<void> {
    await this.kill();
    rmSync(this.folder, { recursive: true });
  }

  private isRunning(): boolean {
    const { group } = this.saved;
    return group !== undefined && isAlive(group);
  }

  private async waitTo(goal: string, isReached: () => Promise<boolean>): Promise<void> {
    const deadline = Date.now() + PATIENCE_MS;
    while (!(await isReached())) {
      if (Date.now() > deadline) {
        throw new Error(`${this.saved.name} did not ${goal} in ${PATIENCE_MS} ms:\n${lastLines(this.log)}`);
      }
      await sleep(250);
    }
  }

  private get logPath(): string {
    return join(this.folder, "output.log");
  }

  private get saved(): Saved {
    return JSON.parse(readFileSync(join(this.folder, "instance.json"), "utf8"));
  }

  private save(saved: Saved): void {
    writeFileSync(join(this.folder, "instance.json"), JSON.stringify(saved));
  }
}
