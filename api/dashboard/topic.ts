const ANSWER_BYTES_MAX = 2 ** 22;
/** An allowance for writing an event to one viewer, which happens later and cannot be timed here. */
const SEND_MS = 0.1;

const failure = (code: string, message: string): string => JSON.stringify({ error: { code, message } });
const TOO_LARGE = failure(
  "result_too_large",
  `A live answer may have at most ${ANSWER_BYTES_MAX} bytes: narrow its dates, or give it a limit`,
);
const CUT_OFF = failure("unavailable", "The answer was cut off, and will be asked for again");

/** Asks the API, in this process. */
export type Get = (path: string, signal: AbortSignal) => Promise<Response>;
/** `event` is the JSON of `{path, status, body}`. */
export type Follower = (path: string, event: string) => void;

/** One path's newest answer, and those who follow it. */
export class Topic {
  readonly #followers = new Set<Follower>();
  readonly #closed = new AbortController();
  #event: string | undefined;
  #version: string | undefined;
  #firstCostMs: number | undefined;
  #lastCostsMs: number[] = [];
  #answeredMs: number | undefined;
  #changedMs: number | undefined;
  #leftMs = 0;

  constructor(
    readonly path: string,
    private readonly get: Get,
    private readonly currentVersion: () => string,
    /** How many answers are first computed side by side with this one, and share the time that it takes. */
    private readonly peers: number,
  ) {
    void this.refresh();
  }

  get isFollowed(): boolean {
    return this.#followers.size > 0;
  }

  get unfollowedMs(): number {
    return this.isFollowed ? 0 : since(this.#leftMs);
  }

  /** Since the last answer, and 0 while the next is being computed. */
  get restedMs(): number {
    return since(this.#answeredMs);
  }

  get staleMs(): number {
    return since(this.#changedMs);
  }

  /** The lesser of the last two times, so that one hiccup does not bring a long pause. */
  get costMs(): number {
    const computeMs =
      this.#lastCostsMs.length > 0 ? Math.min(...this.#lastCostsMs) : (this.#firstCostMs ?? 0);
    return computeMs + this.#followers.size * SEND_MS;
  }

  hasChanged(): boolean {
    if (this.#version !== this.currentVersion()) this.#changedMs ??= performance.now();
    return this.#changedMs !== undefined;
  }

  follow(follower: Follower, until: AbortSignal): void {
    this.#followers.add(follower);
    until.addEventListener("abort", () => {
      this.#followers.delete(follower);
      this.#leftMs = performance.now();
    });
    if (this.#event) follower(this.path, this.#event);
  }

  async refresh(): Promise<void> {
    if (this.#closed.signal.aborted) return;
    const beganMs = performance.now();
    this.#answeredMs = undefined;
    this.#version = this.currentVersion();
    const [status, body] = await this.#ask().catch(() => [503, CUT_OFF] as const);
    const event = `{"path":${JSON.stringify(this.path)},"status":${status},"body":${body}}`;
    if (event !== this.#event) for (const follower of this.#followers) follower(this.path, event);
    this.#event = event;
    this.#answeredMs = performance.now();
    this.#changedMs = undefined;
    // Waiting for a server that is down costs nothing, and its return changes no version.
    if (status === 503) this.#version = undefined;
    else if (this.#firstCostMs === undefined) this.#firstCostMs = since(beganMs) / this.peers;
    else this.#lastCostsMs = [since(beganMs), ...this.#lastCostsMs.slice(0, 1)];
  }

  close(): void {
    this.#closed.abort();
  }

  async #ask(): Promise<[status: number, body: string]> {
    const response = await this.get(this.path, this.#closed.signal);
    const text = await response.text();
    return Buffer.byteLength(text) > ANSWER_BYTES_MAX ? [400, TOO_LARGE] : [response.status, text];
  }
}

const since = (timeMs: number | undefined): number => (timeMs === undefined ? 0 : performance.now() - timeMs);
