import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { Control } from "../../control/mod.ts";
import type { Lines } from "../../ingestion/mod.ts";
import { Alarm } from "./alarm.ts";
import { FileSet } from "./file-set.ts";
import type { Followed } from "./followed.ts";
import { baseOf, sight } from "./listing.ts";
import { Positions } from "./positions.ts";
import { Problems } from "./problems.ts";

/** Scans come less often where there are many files, so that being idle costs as little there. */
const SCAN_EVERY_MS = 1000;
const SCAN_MS_PER_FILE = 20;
/** A busy writer's lines are taken some at a time, as each take costs a sync. */
const PAUSE_MS = 20;

export interface TailParts {
  /** An absolute glob. */
  readonly pattern: string;
  readonly control: Control;
  /** Tells these positions from those for another pattern, source or log. */
  readonly name: string;
  /** Resolves once the lines are durable. */
  readonly deliver: (path: string, lines: Lines) => Promise<unknown>;
  readonly warn: (message: string) => void;
}

export interface TailStatus {
  readonly files: number;
  /** With any half-written lines. */
  readonly bytes_behind: number;
  /** What cannot be read, and why. */
  readonly errors: Record<string, string>;
}

/** Follows the files that match a pattern. They take turns, so that none holds back another. */
export class Tail {
  readonly #alarm = new Alarm((path, isRename) => this.#notice(path, isRename));
  readonly #touched = new Set<Followed>();
  #byPath = new Map<string, Followed>();
  #scanAtMs = 0;
  #running: Promise<void> = Promise.resolve();
  #closing = false;

  private constructor(
    private readonly parts: TailParts,
    private readonly set: FileSet,
    private readonly positions: Positions,
    private readonly problems: Problems,
  ) {}

  static async open(parts: TailParts): Promise<Tail> {
    const { control, name, pattern, warn } = parts;
    const starts = control.shelf<number>("tail-start");
    const sinceMs = (await starts.get(name)) ?? Date.now();
    await starts.put(name, sinceMs);
    const [positions, problems] = [new Positions(control.shelf(`tail/${name}`)), new Problems(warn)];
    const set = new FileSet(pattern, sinceMs, positions, problems);
    await set.load();
    return new Tail(parts, set, positions, problems);
  }

  async status(): Promise<TailStatus> {
    const { files } = this.set;
    const behind = await Promise.all(files.map((file) => file.bytesBehind()));
    return {
      files: files.filter(({ isLost }) => !isLost).length,
      bytes_behind: behind.reduce((sum, bytes) => sum + bytes, 0),
      errors: this.problems.messages,
    };
  }

  start(): void {
    if (!this.#closing) this.#running = this.#run();
  }

  async close(): Promise<void> {
    this.#closing = true;
    this.#alarm.ring();
    await this.#running;
    this.#alarm.watch(new Set());
    for (const file of this.set.files) await file.close();
    await this.positions.saveAll(this.set.files);
  }

  async #run(): Promise<void> {
    for (let isFirst = true; !this.#closing; isFirst = false) {
      try {
        await (Date.now() >= this.#scanAtMs ? this.#scan() : this.#lookAgain());
        if (isFirst && this.set.files.length === 0)
          this.parts.warn(`No file to follow matches ${this.parts.pattern} yet`);
        if (await this.#readRound()) continue;
      } catch (error) {
        this.problems.report(this.parts.pattern, (error as Error).message);
      }
      await setTimeout(PAUSE_MS + this.#byPath.size / 10);
      await this.#alarm.sleep(Math.max(0, this.#scanAtMs - Date.now()));
    }
  }

  async #scan(): Promise<void> {
    this.#scanAtMs = Date.now() + SCAN_EVERY_MS + SCAN_MS_PER_FILE * this.#byPath.size;
    this.#touched.clear();
    await this.set.scan();
    const { files } = this.set;
    this.#byPath = new Map(files.flatMap((file) => (file.isLost ? [] : [[file.seen.path, file]])));
    this.#alarm.watch(new Set([baseOf(this.parts.pattern), ...this.#byPath.keys().map(dirname)]));
    await this.positions.saveAll(files);
  }

  #notice(path: string, isRename: boolean): boolean {
    const file = this.#byPath.get(path);
    if (isRename) this.#scanAtMs = 0;
    else if (file) this.#touched.add(file);
    return isRename || file !== undefined;
  }

  async #lookAgain(): Promise<void> {
    for (const file of [...this.#touched]) {
      this.#touched.delete(file);
      const seen = await sight(file.seen.path, file.seen.isRotated);
      if (seen?.inode === file.seen.inode) file.seen = seen;
      else this.#scanAtMs = 0;
    }
  }

  /** Gives each file with news one turn, and says whether any has more. */
  async #readRound(): Promise<boolean> {
    let hasMore = false;
    for (const file of this.set.files.filter(({ hasNews }) => hasNews)) {
      if (this.#closing) break;
      await this.problems.attempt(file.seen, async () => {
        try {
          if (await file.readSome((lines) => this.parts.deliver(file.seen.path, lines)))
            hasMore ||= file.hasNews;
          else await this.#startOver(file);
        } catch (error) {
          if (!file.isLost) await file.close();
          throw error;
        }
      });
    }
    return hasMore;
  }

  /** The next scan finds where the old lines went, and takes the file as a new one. */
  async #startOver(file: Followed): Promise<void> {
    await this.set.drop(file);
    this.#scanAtMs = 0;
  }
}
