import { furthest, type Position } from "../ingestion/mod.ts";
import { Unavailable } from "../links/mod.ts";
import { type DeliveryListener, type Engine, Progress } from "../runtime/mod.ts";
import { Placements } from "../shuffle/mod.ts";
import { Board } from "./board.ts";
import { GroupBulletin } from "./bulletin.ts";
import { Crew } from "./crew.ts";
import type { ShardParts } from "./shard.ts";
import { total } from "./standing.ts";
import { Tracers } from "./tracers.ts";

/** How often the board is read: while something is under way, and otherwise. */
const PAUSE_MS = { busy: 20, idle: 250 };
/** How often the log is asked for its end, which shows the lag of shards that nobody runs. */
const MEASURE_MS = 1000;

type RunnerPort = Engine["runner"];

/** Runs this process's shards, and speaks for all of the group's. */
export class GroupRunner implements RunnerPort {
  readonly taken = new Progress({});
  readonly board: Board;
  readonly crew: Crew;
  readonly bulletin: GroupBulletin;
  readonly #settled = new Progress({});
  readonly #tracers: Tracers;
  #wake = Promise.withResolvers<void>();

  constructor(
    private readonly parts: Omit<ShardParts, "onProgress">,
    private readonly onHeard: () => void,
  ) {
    const { model, now } = parts.generation;
    const { count, stores } = parts.group;
    this.board = new Board(stores, model, now);
    this.bulletin = new GroupBulletin(stores.notes, parts.group.seat);
    this.crew = new Crew({ ...parts, onProgress: () => this.#wake.resolve() }, () => this.bulletin.postGap());
    this.#tracers = new Tracers(count > 1 ? new Placements(model).hops : 0);
  }

  get delivered(): Promise<void> {
    return Promise.allSettled(this.crew.running.values().map(({ engine }) => engine.runner.delivered)).then(
      () => {},
    );
  }

  get beginnings(): Position {
    return this.parts.group.log.withoutParcels(this.board.marks.beginnings);
  }

  get batches(): number {
    return total(this.board.standings.values().map(({ batches }) => batches));
  }

  get lagMs(): number {
    const { sinceMs } = this.#tracers;
    if (sinceMs === undefined) return 0;
    const behind = this.board.standings.values().map(({ behindSinceMs }) => behindSinceMs ?? sinceMs);
    return Math.max(0, this.parts.generation.now() - Math.min(sinceMs, ...behind));
  }

  get settledAt(): Position {
    return this.#tracers.settled;
  }

  onDelivered(listener: DeliveryListener): () => void {
    this.crew.listeners.add(listener);
    return () => this.crew.listeners.delete(listener);
  }

  settle(position: Position): Promise<void> {
    this.#tracers.follow(position, this.parts.generation.now());
    this.#wake.resolve();
    return this.#settled.reached(position);
  }

  async run(): Promise<void> {
    const { log } = this.parts.generation;
    const ended = new AbortController();
    const measuring = setInterval(() => log.end().catch(() => {}), MEASURE_MS);
    const stopListening = log.onAppend(() => this.#wake.resolve());
    const hearing = this.#keepHearing(ended.signal).finally(() => this.stop());
    let ending: unknown = new Unavailable("Freshet is shutting down");
    try {
      await Promise.all([hearing, this.crew.run().finally(() => ended.abort())]);
    } catch (error) {
      ending = error;
      throw error;
    } finally {
      clearInterval(measuring);
      stopListening();
      for (const progress of [this.taken, this.#settled]) progress.fail(ending);
    }
  }

  stop(): void {
    this.crew.stop();
    this.#wake.resolve();
  }

  /** Trades standings with the others. While the board is out of reach, this process's own still count. */
  async hear(): Promise<void> {
    const { group, generation } = this.parts;
    const news = this.board.note(this.crew.running.values());
    await this.bulletin
      .flush()
      .then(() => this.board.exchange(news, this.#settled.isAwaited))
      .catch((error: unknown) => {
        if (!(error instanceof Unavailable)) throw error;
      });
    for (const shard of this.crew.running.values()) {
      // With nothing to write, a shard would not meet the fence.
      if (this.board.isSuperseded(shard)) shard.engine.runner.stop();
      else if (this.board.isAwaited) shard.engine.runner.hurry();
    }
    const { marks } = this.board;
    this.onHeard();
    this.taken.advance(furthest(this.taken.position, group.log.withoutParcels(marks.passed)));
    this.#tracers.follow(furthest(generation.log.knownEnd, this.taken.position), generation.now());
    this.#tracers.advance(marks);
    // After a switch no wait ends while some process still answers from the earlier tables.
    if (generation.isHidden || !this.board.standings.values().some(({ isHidden }) => isHidden))
      this.#settled.advance(this.#tracers.settled);
  }

  async #keepHearing(ended: AbortSignal): Promise<void> {
    const pause = (ms: number, woken?: Promise<void>): Promise<void> => {
      const { promise, resolve } = Promise.withResolvers<void>();
      const timer = setTimeout(resolve, ms);
      woken?.then(resolve);
      return promise.finally(() => clearTimeout(timer));
    };
    while (!ended.aborted) {
      this.#wake = Promise.withResolvers();
      await this.hear();
      await pause(PAUSE_MS.busy);
      if (this.#tracers.sinceMs === undefined) await pause(PAUSE_MS.idle, this.#wake.promise);
    }
  }
}
