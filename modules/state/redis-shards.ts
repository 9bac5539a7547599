import { redisNotes } from "./redis-notes.ts";
import { RedisServer } from "./redis-server.ts";
import { type RedisOptions, RedisStore } from "./redis-store.ts";
import type { Notes, ShardedStore, StateStore } from "./store.ts";

/** A hash for each shard, one for the board and one for the notes. */
export class RedisShards implements ShardedStore {
  private constructor(
    private readonly server: RedisServer,
    private readonly key: string,
    private readonly count: number,
  ) {}

  static async open(options: RedisOptions, count: number): Promise<RedisShards> {
    return new RedisShards(await RedisServer.open(options), options.key, count);
  }

  get notes(): Notes {
    return redisNotes(this.server, `${this.key}:notes`);
  }

  claim(shard: number, epoch: number): Promise<StateStore> {
    return RedisStore.ofShard(this.server, `${this.key}:${shard}`, epoch);
  }

  viewOf(shard: number): Promise<StateStore> {
    return RedisStore.viewOf(this.server, `${this.key}:${shard}`);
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
    const parts = ["board", "notes", ...Array(this.count).keys()];
    await this.server.persist(() => this.server.redis.unlink(parts.map((part) => `${this.key}:${part}`)));
  }

  close(): void {
    this.server.close();
  }
}
