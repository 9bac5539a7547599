import pRetry from "p-retry";
import { reasonOf, ServerError, Unavailable } from "./errors.ts";

const BACK_OFF = { minTimeout: 50, maxTimeout: 2000, randomize: true, retries: Infinity };

export interface LinkOptions {
  /** As people call it, such as Redis. */
  readonly server: string;
  /** The variable that points to it. */
  readonly setting: string;
  /** Shown in messages, so without a password: see `addressOf`. */
  readonly address: string;
  /** What an error says of the server. Null if trying again would not help. */
  diagnose(error: unknown): "down" | "full" | null;
  /** A cheap call that fails if the server is down. */
  ping(): Promise<unknown>;
}

export interface Outage {
  readonly kind: "down" | "full";
  readonly sinceMs: number;
  /** A sentence that names the server and its setting. */
  readonly message: string;
}

export const addressOf = (url: string): string => new URL(url).host;

/** The calls to one server, and what they have shown of its health. */
export class Link {
  outage: Outage | null = null;
  #retrying = 0;

  constructor(
    readonly options: LinkOptions,
    private readonly stopping: AbortSignal,
    private readonly onChange: (link: Link) => void,
  ) {}

  get name(): string {
    const { server, address, setting } = this.options;
    return `${server} at ${address} (${setting})`;
  }

  /** Work is waiting for the server. Otherwise `outage` is only what the last call found, however long ago. */
  get isRetrying(): boolean {
    return this.#retrying > 0;
  }

  /** For the first contact. A failure stops the start. */
  async connect<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof ServerError) throw error;
      throw new ServerError(`Cannot use ${this.name}: ${reasonOf(error)}`, { cause: error });
    }
  }

  /** For a call that somebody waits on: one try, and `Unavailable` if the server is down. */
  async attempt<T>(work: () => Promise<T>): Promise<T> {
    try {
      const result = await work();
      // A server that answers reads may still be refusing a write.
      if (this.#retrying === 0) this.#set(null);
      return result;
    } catch (error) {
      const kind = this.options.diagnose(error);
      if (kind === null) throw error;
      const message = `${this.name} is ${kind}: ${reasonOf(error)}`;
      this.#set({ kind, message, sinceMs: this.outage?.sinceMs ?? Date.now() });
      throw new Unavailable(message, { cause: error });
    }
  }

  /** For work that is safe to repeat: tries until it is done, or throws `Unavailable` once Freshet is stopping. */
  async persist<T>(work: () => Promise<T>): Promise<T> {
    let retrying = false;
    try {
      return await pRetry(() => this.attempt(work), {
        ...BACK_OFF,
        shouldRetry: ({ error }) => {
          if (!(error instanceof Unavailable) || this.stopping.aborted) return false;
          if (!retrying) this.#retrying++;
          retrying = true;
          return true;
        },
      });
    } finally {
      if (retrying && --this.#retrying === 0 && !this.stopping.aborted) this.#set(null);
    }
  }

  #set(outage: Outage | null): void {
    const changed = outage?.kind !== this.outage?.kind;
    this.outage = outage;
    if (changed) this.onChange(this);
  }
}
