import { unescape as percentDecoded } from "node:querystring";
import { Client, errors, HttpConnection, Transport } from "@elastic/elasticsearch";
import { addressOf, type Link, type Links, ServerError } from "../../links/mod.ts";

const REQUEST_TIMEOUT_MS = 60_000;
const RESPONSE_BYTES_MAX = 256 * 2 ** 20;
/** A node that is starting does not know its users yet. Past this long, a 401 means the password. */
const UNKNOWN_USER_MS_MAX = 60_000;

type Trouble = "down" | "full" | null;

/** One part of a request failed, though the request as a whole was answered with 200. */
export class PartFailed extends Error {
  override readonly name = "PartFailed";

  constructor(
    readonly status: number,
    cause: { readonly type: string; readonly reason?: string | null } | undefined,
  ) {
    super(`${cause?.type}: ${cause?.reason}`);
  }
}

/** The client insists on Elastic's own header and media types, which OpenSearch lacks. Both servers take plain JSON. */
class PlainTransport extends Transport {
  constructor({
    productCheck: _,
    vendoredHeaders: __,
    ...options
  }: ConstructorParameters<typeof Transport>[0]) {
    super(options);
  }
}

/** Elasticsearch or OpenSearch, and the link that watches it. */
export class Cluster {
  readonly client: Client;
  readonly link: Link;
  isOpenSearch = false;
  /** Since when every request has got a 401. */
  #unknownSinceMs: number | null = null;

  constructor(
    url: string,
    private readonly links: Links,
    now: () => number,
    ping: () => Promise<unknown>,
  ) {
    const { origin, pathname, username, password } = new URL(url);
    this.client = new Client({
      node: origin + pathname,
      ...(username && { auth: { username: percentDecoded(username), password: percentDecoded(password) } }),
      // The default connection does not work on Bun.
      Connection: HttpConnection,
      Transport: PlainTransport,
      // The link does the retrying.
      maxRetries: 0,
      requestTimeout: REQUEST_TIMEOUT_MS,
      maxResponseSize: RESPONSE_BYTES_MAX,
    });
    this.client.diagnostic.on("response", (error) => {
      this.#unknownSinceMs = statusOf(error) === 401 ? (this.#unknownSinceMs ?? now()) : null;
    });
    const isStarting = (): boolean => now() - (this.#unknownSinceMs ?? now()) < UNKNOWN_USER_MS_MAX;
    const diagnose = (error: unknown): Trouble =>
      statusOf(error) === 401 && isStarting() ? "down" : troubleIn(error);
    const address = addressOf(url);
    this.link = links.add({ server: "Elasticsearch", setting: "FRESHET_SINK_URL", address, diagnose, ping });
  }

  /** Learns which server this is, and gives one that has just started time to open these indices. */
  async greet(index: string): Promise<void> {
    const { headers, body } = await this.client.cluster.health(
      { index, wait_for_status: "yellow", timeout: "30s" },
      { meta: true, ignore: [408] },
    );
    if (!body.cluster_name) throw new Error("what answers there is neither Elasticsearch nor OpenSearch");
    this.isOpenSearch = headers["x-elastic-product"] === undefined;
  }

  /** For a call that somebody waits on. */
  attempt<T>(work: () => Promise<T>): Promise<T> {
    return this.link.attempt(work).catch((error: unknown) => {
      throw this.#unknownUser(error) ?? error;
    });
  }

  /** For work that is safe to repeat. It ends once it is done, or refused for good. */
  async persist<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await this.link.persist(work);
    } catch (error) {
      if (statusOf(error) === undefined) throw error;
      throw (
        this.#unknownUser(error) ??
        new ServerError(`${this.link.name} refuses a write: ${(error as Error).message.slice(0, 500)}`)
      );
    }
  }

  async close(): Promise<void> {
    this.links.remove(this.link);
    await this.client.close();
  }

  #unknownUser(error: unknown): ServerError | null {
    return statusOf(error) === 401
      ? new ServerError(`${this.link.name} no longer accepts the user and password`)
      : null;
  }
}

/** Whether the server's reply gives this as the error, or as any of its causes. */
export function isAbout(error: unknown, causes: RegExp): boolean {
  if (error instanceof errors.ResponseError) return causes.test(JSON.stringify(error.body));
  return error instanceof PartFailed && causes.test(error.message);
}

function statusOf(error: unknown): number | undefined {
  if (error instanceof PartFailed) return error.status;
  return error instanceof errors.ResponseError ? error.statusCode : undefined;
}

function troubleIn(error: unknown): Trouble {
  if (error instanceof errors.ConnectionError || error instanceof errors.TimeoutError) return "down";
  const status = statusOf(error) ?? 0;
  // A node that is starting does not know its indices yet. Whether rows are lost is for the ledger to say.
  if (status >= 500) return "down";
  if (isAbout(error, /index_not_found|index_closed|search_context_missing/)) return "down";
  return status === 429 || isAbout(error, /cluster_block|this action would add/) ? "full" : null;
}
