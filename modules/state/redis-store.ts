import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { Redis, ReplyError } from "ioredis";
import pLimit from "p-limit";
import { addressOf, type Link, type Links, ServerError } from "../links/mod.ts";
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

/** ARGV is the owner, the least claim number to pass, and whether to forget everything. Gives the new stamp. */
const CLAIM = `
  local last = tonumber(string.match(redis.call('HGET', KEYS[1], '${STAMP}') or '0', '%d+'))
  local stamp = (math.max(last, tonumber(ARGV[2])) + 1) .. '/' .. ARGV[1] .. '/0'
  if ARGV[3] == 'true' then redis.call('UNLINK', KEYS[1]) end
  redis.call('HSET', KEYS[1], '${STAMP}', stamp)
  return stamp`;

const SCAN_FIELDS = 5000;

/**
 * State in Redis. Every read and commit checks a stamp, so a Redis that was emptied, or went back to an
 * older file or replica, is noticed before anything is computed from it.
 */
export class RedisStore implements StateStore {
  readonly #owner = randomUUID();
  #stamp = "0";
  /** What the commit under way leaves. */
  #nextStamp: string | null = null;
  readonly #inTurn = pLimit(1);
  #connecting: Promise<void> | null = null;

  private constructor(
    private readonly redis: Redis,
    private readonly link: Link,
    private readonly options: RedisOptions,
  ) {}

  static async open(options: RedisOptions): Promise<RedisStore> {
    const { url, links } = options;
    // The link does the retrying, and no command may be sent twice without its knowing.
    const redis = new Redis(url, {
      lazyConnect: true,
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      retryStrategy: null,
      connectTimeout: 5000,
      socketTimeout: 30_000,
    });
    const link = links.add({
      server: "Redis",
      setting: "FRESHET_REDIS_URL",
      address: addressOf(url),
      diagnose,
      ping: () => store.#call(() => redis.ping()),
    });
    const store = new RedisStore(redis, link, options);
    try {
      await link.connect(() => store.#call(() => store.#checkEviction()));
      await link.connect(() => store.#call(() => store.#claim(false)));
      return store;
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  async read(space: string, keys: readonly string[]): Promise<(Uint8Array | undefined)[]> {
    const fields = [STAMP, ...keys.map((key) => `${space}\0${key}`)];
    const values = await this.#persist(async () => {
      const earlier = this.#stamp;
      const found = (await this.redis.callBuffer("HMGET", [
        this.options.key,
        ...fields,
      ])) as (Buffer | null)[];
      this.#check(found.shift()?.toString() ?? null, earlier);
      return found;
    });
    return values.map((value) => value ?? undefined);
  }

  async *keys(space: string): AsyncGenerator<string[]> {
    const pattern = `${space.replace(/[*?[\]\\]/g, "\\$&")}\0*`;
    let cursor = "0";
    do {
      const [next, found] = await this.#persist(() =>
        this.redis.hscanBuffer(this.options.key, cursor, "MATCH", pattern, "COUNT", SCAN_FIELDS),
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
      const head: (string | Buffer)[] = [
        COMMIT,
        "1",
        this.options.key,
        this.#stamp,
        next,
        `${deleted.length}`,
      ];
      this.#nextStamp = next;
      await this.#persist(async () => {
        this.#check((await this.redis.call("EVAL", head.concat(deleted, set))) as string | null);
      });
      this.#stamp = next;
    });
  }

  claim(): Promise<void> {
    return this.#inTurn(() => this.#persist(() => this.#claim(false)));
  }

  clear(): Promise<void> {
    return this.#inTurn(() => this.#persist(() => this.#claim(true)));
  }

  async drop(): Promise<void> {
    await this.#inTurn(() => this.#persist(() => this.redis.unlink(this.options.key)));
  }

  async close(): Promise<void> {
    this.options.links.remove(this.link);
    this.redis.disconnect();
  }

  async #claim(forget: boolean): Promise<void> {
    const [claims = "0"] = this.#stamp.split("/");
    this.#stamp = String(await this.redis.eval(CLAIM, 1, this.options.key, this.#owner, claims, `${forget}`));
    this.#nextStamp = null;
  }

  #check(found: string | null, earlier = this.#stamp): void {
    if (found !== null && [earlier, this.#stamp, this.#nextStamp].includes(found)) return;
    const [claims, owner] = found?.split("/") ?? [];
    if (owner !== this.#owner && Number(claims) >= Number.parseInt(this.#stamp, 10)) {
      throw new ServerError(
        `Another Freshet has taken over the state in ${this.link.name}: run one process for each FRESHET_NAMESPACE`,
      );
    }
    throw new StateLost(`${this.link.name} has lost ${found === null ? "its" : "the latest of its"} state`);
  }

  async #checkEviction(): Promise<void> {
    // Some hosted services withhold INFO.
    const info = await this.redis.info("memory").catch(() => "");
    if (!/^maxmemory_policy:allkeys/m.test(info)) return;
    this.options.links.notices.warn(
      `${this.link.name} may evict Freshet's state, which then takes a replay of the log: set maxmemory-policy to noeviction`,
    );
  }

  #persist<T>(work: () => Promise<T>): Promise<T> {
    return this.link.persist(() => this.#call(work));
  }

  async #call<T>(work: () => Promise<T>): Promise<T> {
    if (this.redis.status !== "ready") {
      this.#connecting ??= connect(this.redis).finally(() => {
        this.#connecting = null;
      });
      await this.#connecting;
    }
    return work();
  }
}

/** The client gives the cause of a failure only as an event. */
async function connect(redis: Redis): Promise<void> {
  let cause: unknown;
  redis.removeAllListeners("error").on("error", (error) => {
    cause ??= error;
  });
  await redis.connect().catch((error: unknown) => Promise.reject(cause ?? error));
}

function diagnose(error: unknown): "down" | "full" | null {
  if (error instanceof StateLost || error instanceof ServerError) return null;
  if (!(error instanceof ReplyError)) return "down";
  const { message } = error as Error;
  if (/\b(OOM|MISCONF)\b/.test(message)) return "full";
  return /\b(LOADING|BUSY|READONLY|MASTERDOWN|NOREPLICAS)\b|max number of clients/.test(message)
    ? "down"
    : null;
}
