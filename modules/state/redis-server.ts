import { Redis, ReplyError } from "ioredis";
import { addressOf, type Link, type Links, ServerError } from "../links/mod.ts";
import { StateLost } from "./store.ts";

/** One connection, made again whenever it is needed. */
export class RedisServer {
  readonly redis: Redis;
  readonly #link: Link;
  #connecting: Promise<void> | null = null;
  #isClosed = false;

  private constructor(
    url: string,
    private readonly links: Links,
  ) {
    // The link does the retrying, and no command may be sent twice without its knowing.
    this.redis = new Redis(url, {
      lazyConnect: true,
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      retryStrategy: null,
      connectTimeout: 5000,
      socketTimeout: 30_000,
    });
    this.#link = links.add({
      server: "Redis",
      setting: "FRESHET_REDIS_URL",
      address: addressOf(url),
      diagnose,
      ping: () => this.#call(() => this.redis.ping()),
    });
  }

  static async open({ url, links }: { url: string; links: Links }): Promise<RedisServer> {
    const server = new RedisServer(url, links);
    await server.connect(() => server.#checkEviction());
    return server;
  }

  get name(): string {
    return this.#link.name;
  }

  /** For the first calls. A failure closes it. */
  async connect(work: () => Promise<void>): Promise<void> {
    try {
      await this.#link.connect(() => this.#call(work));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  attempt<T>(work: () => Promise<T>): Promise<T> {
    return this.#link.attempt(() => this.#call(work));
  }

  persist<T>(work: () => Promise<T>): Promise<T> {
    return this.#link.persist(() => this.#call(work));
  }

  close(): void {
    this.#isClosed = true;
    this.links.remove(this.#link);
    this.redis.disconnect();
  }

  async #checkEviction(): Promise<void> {
    // Some hosted services withhold INFO.
    const info = await this.redis.info("memory").catch(() => "");
    if (!/^maxmemory_policy:allkeys/m.test(info)) return;
    this.links.notices.warn(
      `${this.name} may evict Freshet's state, which then takes a replay of the log: set maxmemory-policy to noeviction`,
    );
  }

  async #call<T>(work: () => Promise<T>): Promise<T> {
    if (this.#isClosed) throw new ServerError(`The connection to ${this.name} is closed`);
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
