import { setTimeout } from "node:timers/promises";

const ROUND_PAUSE_MS = 1000;
/** After this long at work, the builder looks at the latest hours again. */
const ROUND_MS_MAX = 5000;
const FAILURE_PAUSES = 60;
/** While writes come, the builder rests this many times as long as it has worked. */
const REST_PER_WORK = 3;
/** A batch is all that came during the last one, so batches this large mean that records are waiting. */
const FULL_BATCH_ROWS = 2000;
const FULL_BATCHES_PER_PAUSE = 3;

/** Gives the builder all the time when nothing is written, a quarter of it beside writes, and none at full load. */
export class Pace {
  readonly #stopping = new AbortController();
  #batches = 0;
  #fullBatches = 0;
  #roundEndsMs = 0;

  constructor(private readonly pauseMs = ROUND_PAUSE_MS) {}

  get isStopped(): boolean {
    return this.#stopping.signal.aborted;
  }

  /** Since the last pause began. */
  get sawWrites(): boolean {
    return this.#batches > 0;
  }

  /** Every pause now rejects. */
  stop(): void {
    this.#stopping.abort();
  }

  get isRoundOver(): boolean {
    return performance.now() > this.#roundEndsMs;
  }

  noteBatch(rows: number): void {
    this.#batches++;
    if (rows >= FULL_BATCH_ROWS) this.#fullBatches++;
  }

  /** At full load it goes on until something `isPressing`. */
  async betweenRounds(isPressing = (): boolean => false): Promise<void> {
    do {
      this.#fullBatches = this.#batches = 0;
      await this.#sleep(this.pauseMs);
    } while (this.isAtFullLoad && !isPressing());
    this.#roundEndsMs = performance.now() + ROUND_MS_MAX;
  }

  afterFailure(): Promise<void> {
    return this.#sleep(FAILURE_PAUSES * this.pauseMs);
  }

  async step(work: () => Promise<void>): Promise<void> {
    const [startMs, batches] = [performance.now(), this.#batches];
    await work();
    if (this.#batches > batches) await this.#sleep(REST_PER_WORK * (performance.now() - startMs));
    if (this.isAtFullLoad) this.#roundEndsMs = 0;
  }

  get isAtFullLoad(): boolean {
    return this.#fullBatches >= FULL_BATCHES_PER_PAUSE && 2 * this.#fullBatches > this.#batches;
  }

  #sleep(ms: number): Promise<void> {
    return setTimeout(ms, undefined, { signal: this.#stopping.signal, ref: false });
  }
}
