// The answers that viewers follow. Each is computed once for all of them, and paced by what it costs.
import { setTimeout } from "node:timers/promises";
import { type Follower, type Get, Topic } from "./topic.ts";

const TICK_MS = 100;
const REFRESH_MIN_MS = 1000;
/** The share of time that all refreshes together may take, with no ingestion and with all that the warehouse can take. */
const SHARE = { idle: 0.3, busy: 0.04 };
/** The weight of one tick in the running estimate of the load. */
const LOAD_SMOOTHING = 0.2;
/** A page that changes one path reconnects, and finds its other answers still here. */
const LINGER_MS = 5000;

export interface Pulse {
  /** When this differs from what it was, the path's answer may too. */
  versionOf(path: string): string;
  /** How near ingestion has been to its limit since the last call, from 0 to 1. */
  load(): number;
}

export class Topics {
  readonly #topics = new Map<string, Topic>();
  #load = 1;
  #running = false;

  constructor(private readonly pulse: Pulse) {}

  /** How many different paths would be followed if these were too. */
  countWith(paths: readonly string[]): number {
    return new Set([...paths, ...this.#followed.map(({ path }) => path)]).size;
  }

  /** The longest that any of these answers has been due for a refresh. */
  staleMsOf(paths: readonly string[]): number {
    return Math.max(...paths.map((path) => this.#topics.get(path)?.staleMs ?? 0));
  }

  /** Tells the follower each path's answer, and each new one until the signal aborts. */
  follow(paths: readonly string[], get: Get, follower: Follower, until: AbortSignal): void {
    const fresh = new Set(paths).difference(this.#topics);
    for (const path of fresh)
      this.#topics.set(path, new Topic(path, get, () => this.pulse.versionOf(path), fresh.size));
    for (const path of paths) this.#topics.get(path)?.follow(follower, until);
    if (!this.#running) void this.#run();
  }

  close(): void {
    for (const topic of this.#topics.values()) this.#drop(topic);
  }

  get #followed(): Topic[] {
    return [...this.#topics.values()].filter(({ isFollowed }) => isFollowed);
  }

  /** Ends once nothing is followed. */
  async #run(): Promise<void> {
    this.#running = true;
    while (this.#topics.size > 0) {
      await setTimeout(TICK_MS, null, { ref: false });
      this.#load += LOAD_SMOOTHING * (this.pulse.load() - this.#load);
      for (const topic of this.#topics.values()) if (topic.unfollowedMs > LINGER_MS) this.#drop(topic);
      // In turn, so that no cost includes a wait for another answer. A slow one does not hold up the rest.
      for (const topic of this.#due())
        await Promise.race([topic.refresh(), setTimeout(REFRESH_MIN_MS, null, { ref: false })]);
    }
    this.#running = false;
  }

  /** Each topic has an equal part of the share, so cheap answers come often and dear ones seldom. */
  #due(): Topic[] {
    const followed = this.#followed;
    const share = SHARE.idle * (SHARE.busy / SHARE.idle) ** this.#load;
    return followed.filter(
      (topic) =>
        topic.hasChanged() &&
        topic.restedMs >= Math.max(REFRESH_MIN_MS, (topic.costMs * followed.length) / share),
    );
  }

  #drop(topic: Topic): void {
    topic.close();
    this.#topics.delete(topic.path);
  }
}
