import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import { Fenced, type Links, Unavailable } from "../links/mod.ts";
import { RedisServer } from "./redis-server.ts";
import { StateLost, type StateStore, type StateWrite } from "./store.ts";

export interface RedisOptions {
  readonly url: string;
  /** The one hash that holds it all, so that eviction takes all or nothing. */
  readonly key: string;
  readonly links: Links;
}

/** Holds `claim number/owner/commit number`. It has no NUL, unlike the fields of the spaces. */
const STAMP = "stamp";

/**
 * Commits only onto the stamp that this process left, and gives the stamp found. ARGV is that stamp, the next,
 * the count of fields to delete, those fields, and then fields and values. Redis refuses a script's first
 * write when it is full and no later one, so that write is one that needs memory.
 */
const COMMIT = `
  local found = redis.call('HGET', KEYS[1], '${STAMP}')
  if found ~= ARGV[1] then return found end
  redis.call('HSET', KEYS[1], '${STAMP}', ARGV[2])
  local function each(command, first, last)
    for at = first, last, 4000 do redis.call(command, KEYS[1], unpack(ARGV, at, math.min(at + 3999, last))) end
  end
  each('HDEL', 4, 3 + ARGV[3])
  each('HSET', 4 + ARGV[3], #ARGV)
  return found`;

/**
 * ARGV is the owner, the least claim number to pass, whether to forget everything, and any claim number that
 * must not have been passed. Gives the new stamp.
 */
const CLAIM = `
  local last = tonumber(string.match(redis.call('HGET', KEYS[1], '${STAMP}') or '0', '%d+'))
  if ARGV[4] ~= '' and last > tonumber(ARGV[4]) then return nil end
  local stamp = string.format('%.0f/%s/0', math.max(last, tonumber(ARGV[2])) + 1, ARGV[1])
  if ARGV[3] == 'true' then redis.call('UNLINK', KEYS[1]) end
  redis.call('HSET', KEYS[1], '${STAMP}', stamp)
  return stamp`;

const SCAN_FIELDS = 5000;
/** A shard claims its store at its start, and perhaps to clear it. Either may be sent again. */
const CLAIMS_PER_EPOCH = 1000;

/**
 * State in Redis. Every read and commit checks a stamp, so a Redis that was emptied, or went back to an
 * older file or replica, is noticed before anything is computed from it.
 */
export class RedisStore implements StateStore {
  readonly #owner = randomUUID();
  #stamp = "0";
  /** What the commit under way leaves. */
  #nextStamp: string | null = null;
  /** For a view, how every stamp of the owner that it found begins. */
  #viewed: string | null = null;
  readonly #inTurn = pLimit(1);

  private constructor(
    private readonly server: RedisServer,
    private readonly key: string,
    private readonly epoch: number | null,
  ) {}

  static async open(options: RedisOptions): Promise<RedisStore> {
    const server = await RedisServer.open(options);
    const store = new RedisStore(server, options.key, null);
    await server.connect(() => store.#claim(false));
    return store;
  }

  /** A shard's, over a connection that it leaves open. Throws `Fenced` if one of a later epoch has claimed it. */
  static async ofShard(server: RedisServer, key: string, epoch: number): Promise<RedisStore> {
    const store = new RedisStore(server, key, epoch);
    store.#stamp = `${epoch * CLAIMS_PER_EPOCH}`;
    await store.claim();
    return store;
  }

  static async viewOf(server: RedisServer, key: string): Promise<RedisStore> {
    const store = new RedisStore(server, key, 0);
    store.#viewed =
      (await server.attempt(() => server.redis.hget(key, STAMP)))?.replace(/\d+$/, "") ?? "none";
    return store;
  }

  async read(space: string, keys: readonly string[]): Promise<(Uint8Array | undefined)[]> {
    const fields = [STAMP, ...keys.map((key) => `${space}\0${key}`)];
    const { earlier, found } = await this.server.persist(async () => ({
      earlier: this.#stamp,
      found: (await this.server.redis.callBuffer("HMGET", [this.key, ...fields])) as (Buffer | null)[],
    }));
    // Not among the retries, since a view that has been overtaken stays so.
    this.#check(found.shift()?.toString() ?? null, earlier);
    return found.map((value) => value ?? undefined);
  }

  async *keys(space: string): AsyncGenerator<string[]> {
    const pattern = `${space.replace(/[*?[\]\\]/g, "\\$&")}\0*`;
    let cursor = "0";
    do {
      const [next, found] = await this.server.persist(() =>
        this.server.redis.hscanBuffer(this.key, cursor, "MATCH", pattern, "COUNT", SCAN_FIELDS),
      );
      // A scan of a hash that has vanished just ends.
      await this.read(space, []);
      cursor = next.toString();
      yield found.flatMap((field, at) => (at % 2 === 0 ? field.toString().slice(space.length + 1) : []));
    } while (cursor !== "0");
  }

  commit(writes: readonly StateWrite[]): Promise<void> {
    const deleted: string[] = [];
    const set: (string | Buffer)[] = [];
    for (const { space, keys, values } of writes) {
      keys.forEach((key, at) => {
        const value = values[at];
        if (value) set.push(`${space}\0${key}`, Buffer.from(value.buffer, value.byteOffset, value.length));
        else deleted.push(`${space}\0${key}`);
      });
    }
    return this.#inTurn(async () => {
      const next = this.#stamp.replace(/\d+$/, (commits) => `${Number(commits) + 1}`);
      const head: (string | Buffer)[] = [COMMIT, "1", this.key, this.#stamp, next, `${deleted.length}`];
      this.#nextStamp = next;
      await this.server.persist(async () => {
        this.#check((await this.server.redis.call("EVAL", head.concat(deleted, set))) as string | null);
      });
      this.#stamp = next;
    });
  }

  claim(): Promise<void> {
    return this.#inTurn(() => this.server.persist(() => this.#claim(false)));
  }

  clear(): Promise<void> {
    return this.#inTurn(() => this.server.persist(() => this.#claim(true)));
  }

  async drop(): Promise<void> {
    await this.#inTurn(() => this.server.persist(() => this.server.redis.unlink(this.key)));
  }

  async close(): Promise<void> {
    if (this.epoch === null) this.server.close();
  }

  async #claim(forget: boolean): Promise<void> {
    const [claims = "0"] = this.#stamp.split("/");
    const limit = this.epoch === null ? "" : (this.epoch + 1) * CLAIMS_PER_EPOCH;
    const stamp = await this.server.redis.eval(CLAIM, 1, this.key, this.#owner, claims, `${forget}`, limit);
    if (stamp === null) throw this.#takenOver();
    this.#stamp = String(stamp);
    this.#nextStamp = null;
  }

  #check(found: string | null, earlier = this.#stamp): void {
    if (this.#viewed !== null) {
      if (found?.startsWith(this.#viewed)) return;
      throw new Unavailable("A shard is changing hands, or restoring its state: try again shortly");
    }
    if (found !== null && [earlier, this.#stamp, this.#nextStamp].includes(found)) return;
    const [claims, owner] = found?.split("/") ?? [];
    if (owner !== this.#owner && Number(claims) >= Number.parseInt(this.#stamp, 10)) throw this.#takenOver();
    throw new StateLost(`${this.server.name} has lost ${found === null ? "its" : "the latest of its"} state`);
  }

  #takenOver(): Fenced {
    return new Fenced(
      `Another Freshet has taken over the state in ${this.server.name}: run one process for each FRESHET_NAMESPACE`,
    );
  }
}
