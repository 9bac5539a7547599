import { RedisServer } from "./redis-server.ts";
import { type RedisOptions, RedisStore } from "./redis-store.ts";
import type { ShardedStore, StateStore } from "./store.ts";

/** A hash for each shard, and one for the board. */
export class RedisShards implements ShardedStore {
  private constructor(
    private readonly server: RedisServer,
    private readonly key: string,
    private readonly count: number,
  ) {}

  static async open(options: RedisOptions, count: number): Promise<RedisShards> {
    return new RedisShards(await RedisServer.open(options), options.key, count);
  }

  claim(shard: number, epoch: number): Promise<StateStore> {
    return RedisStore.ofShard(this.server, `${this.key}:${shard}`, epoch);
  }

  post(texts: ReadonlyMap<string, string>): Promise<Record<string, string>> {
    const { redis } = this.server;
    const board = `${this.key}:board`;
    return this.server.attempt(async () => {
      const [, all] = await Promise.all([
        texts.size > 0 && redis.hset(board, new Map(texts)),
        redis.hgetall(board),
      ]);
      return all;
    });
  }

  async drop(): Promise<void> {
    const parts = ["board", ...Array(this.count).keys()];
    await this.server.persist(() => this.server.redis.unlink(parts.map((part) => `${this.key}:${part}`)));
  }

  close(): void {
    this.server.close();
  }
}
