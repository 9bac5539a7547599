import { Fenced, Unavailable } from "../links/mod.ts";
import type { DeliveryListener } from "../runtime/mod.ts";
import { StateLost } from "../state/mod.ts";
import { noteLoss } from "./loss.ts";
import { claimShard, type Shard, type ShardParts } from "./shard.ts";

/** Runs the shards of one generation that this process is dealt, as they come and go. */
export class Crew {
  readonly running = new Map<number, Shard>();
  readonly listeners = new Set<DeliveryListener>();
  /** By shard, until it is given up. */
  readonly #keeping = new Map<number, Promise<void>>();
  readonly #stopped = Promise.withResolvers<void>();
  #isStopping = false;
  #failure: { readonly error: unknown } | null = null;

  constructor(
    private readonly parts: ShardParts,
    private readonly onClaimed: () => void,
  ) {}

  /** Resolves after `stop`, and rejects if a part fails. */
  async run(): Promise<void> {
    const { seat, lost } = this.parts.group;
    const stopListening = seat.onChange(() => this.#followSeat());
    lost?.signal.addEventListener("abort", () => this.#followSeat());
    this.#followSeat();
    await this.#stopped.promise;
    stopListening();
    await Promise.all(this.#keeping.values());
    if (this.#failure) throw this.#failure.error;
  }

  stop(): void {
    this.#isStopping = true;
    this.#stopped.resolve();
    this.#followSeat();
  }

  #isOwn(index: number): boolean {
    const { seat, count, lost } = this.parts.group;
    return !this.#isStopping && !lost?.signal.aborted && index < count && seat.shards.includes(index);
  }

  #fail(error: unknown): void {
    this.#failure ??= { error };
    this.stop();
  }

  #followSeat(): void {
    const { failure } = this.parts.group.seat;
    if (failure && !this.#isStopping) this.#fail(failure.error);
    for (const { index, engine } of this.running.values()) if (!this.#isOwn(index)) engine.runner.stop();
    for (const index of this.parts.group.seat.shards.filter((index) => this.#isOwn(index)))
      this.#keeping.getOrInsertComputed(index, () => this.#keep(index));
  }

  async #keep(index: number): Promise<void> {
    const { seat } = this.parts.group;
    do {
      await this.#runOnce(index).catch((error: unknown) => this.#report(index, error));
      // Only the group can say whether it is still this process's.
      if (this.#isOwn(index)) await Promise.race([seat.confirmed(), this.#stopped.promise]);
    } while (this.#isOwn(index));
    this.#keeping.delete(index);
  }

  async #runOnce(index: number): Promise<void> {
    await using shard = await claimShard(index, this.parts);
    if (!this.#isOwn(index)) return;
    const { runner, unfinished } = shard.engine;
    runner.onDelivered((tables) => {
      for (const listener of this.listeners) listener(tables);
    });
    this.onClaimed();
    this.running.set(index, shard);
    try {
      this.parts.onProgress();
      await runner.run(unfinished);
    } finally {
      this.running.delete(index);
    }
  }

  #report(index: number, error: unknown): void {
    const { notices } = this.parts.generation.links;
    if (error instanceof StateLost) notices.warn(`${error.message}. Restoring shard ${index} from the log`);
    else if (error instanceof Fenced) notices.info(`Shard ${index} has been taken over by another process`);
    else if (!(error instanceof Unavailable || noteLoss(this.parts.group, error))) this.#fail(error);
  }
}
