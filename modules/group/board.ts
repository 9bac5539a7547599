import { furthest } from "../ingestion/mod.ts";
import type { Model } from "../model/mod.ts";
import type { ShardedStore } from "../state/mod.ts";
import type { Shard } from "./shard.ts";
import { type Marks, marksOf, type Standing, standingOf } from "./standing.ts";

/** A process keeps changing this entry while somebody waits on it. */
const CALL = "call";

/** Every shard's standing, as last heard. Nothing on it decides a row, so it may be late or be lost. */
export class Board {
  readonly standings = new Map<number, Standing>();
  /** Of the whole group. */
  marks: Marks = { beginnings: {}, passed: {}, parcelsEnd: {}, settled: {}, saved: {} };
  /** Somebody has waited, on any process, since the exchange before the last. */
  isAwaited = false;
  /** What the store was last seen to have, by shard. */
  #texts: Record<string, string> = {};
  #call: string | undefined;
  readonly #own = new WeakMap<Shard, { readonly signs: readonly unknown[]; readonly text: string }>();

  constructor(
    private readonly store: ShardedStore,
    private readonly model: Model,
    private readonly now: () => number,
  ) {}

  /** Takes in the standings of this process's shards. Gives those that the store lacks. */
  note(shards: Iterable<Shard>): Map<string, string> {
    const news = new Map<string, string>();
    for (const shard of shards) {
      const text = this.#textOf(shard);
      if (!this.isSuperseded(shard) && text !== this.#texts[shard.index]) news.set(`${shard.index}`, text);
    }
    return news;
  }

  isSuperseded({ index, epoch }: Shard): boolean {
    return (this.standings.get(index)?.epoch ?? epoch) > epoch;
  }

  /** Throws `Unavailable`. */
  async exchange(news: ReadonlyMap<string, string>, isAwaitedHere: boolean): Promise<void> {
    this.isAwaited = isAwaitedHere;
    const posted = isAwaitedHere ? new Map(news).set(CALL, `${this.now()}`) : news;
    const { [CALL]: call, ...texts } = await this.store.post(posted);
    this.isAwaited ||= call !== this.#call;
    this.#call = call;
    for (const [shard, text] of Object.entries(texts))
      if (text !== this.#texts[shard] && !news.has(shard)) this.#hear(Number(shard), JSON.parse(text));
    this.#texts = texts;
  }

  #textOf(shard: Shard): string {
    const { runner, expiry } = shard.engine;
    const signs = [
      ...Object.values(marksOf(shard)),
      runner.batches,
      shard.dispatch.completion,
      runner.lagMs > 0,
      expiry.isDone,
    ];
    const known = this.#own.get(shard);
    if (known?.signs.every((sign, at) => sign === signs[at])) return known.text;
    const standing = standingOf(shard, this.model, this.now());
    const text = JSON.stringify(standing);
    this.#hear(shard.index, standing);
    this.#own.set(shard, { signs, text });
    return text;
  }

  #hear(shard: number, standing: Standing): void {
    const known = this.standings.get(shard) ?? standing;
    if ((standing.epoch - known.epoch || standing.batches - known.batches) >= 0)
      this.standings.set(shard, standing);
    const merged = (name: keyof Marks): Marks[keyof Marks] => furthest(this.marks[name], standing[name]);
    this.marks = {
      beginnings: merged("beginnings"),
      passed: merged("passed"),
      parcelsEnd: merged("parcelsEnd"),
      settled: merged("settled"),
      saved: merged("saved"),
    };
  }
}
