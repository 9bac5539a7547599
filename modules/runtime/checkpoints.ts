import type { Position } from "../ingestion/mod.ts";
import type { State, StateStore } from "../state/mod.ts";

/** The state reflects the log up to `position`, and the sink holds at least all of `batch`. */
export interface Checkpoint {
  batch: number;
  position: Position;
  /** That of the tables it was made for. */
  lineage: string;
}

export const checkpointIn = (state: State): Checkpoint =>
  state.note<Checkpoint>("checkpoint", { batch: 0, position: {}, lineage: "" });

/** These two bound how much is replayed after a crash, and how long a commit holds the event loop. */
const INTERVAL_MS = 1500;
const CHANGED_KEYS_MAX = 150_000;

/** Saves the state now and then. It never gets ahead of the sink, and the log covers the rest. */
export class Checkpoints {
  readonly #latest: Checkpoint;
  /** Recovery would start here. */
  saved: Position;
  #unsavedSinceMs: number | null = null;
  #saving: Promise<void> | null = null;
  #committing = false;
  #failed = false;

  constructor(
    private readonly state: State,
    private readonly store: StateStore,
    private readonly now: () => number,
  ) {
    this.#latest = checkpointIn(state);
    this.saved = this.#latest.position;
  }

  /** How long until a save is due, or the one under way must be looked at. For ever if all is saved. */
  get dueInMs(): number {
    if (this.#failed) return 0;
    if (this.#committing) return INTERVAL_MS;
    return this.#unsavedSinceMs === null
      ? Infinity
      : Math.max(0, this.#unsavedSinceMs + INTERVAL_MS - this.now());
  }

  advance(batch: number, position: Position): void {
    Object.assign(this.#latest, { batch, position });
    this.#unsavedSinceMs ??= this.now();
  }

  /** Call between batches. Saves if it is time to, once `stored` says that the sink has every batch so far for good. */
  async tend(stored: () => Promise<void>): Promise<void> {
    const { state } = this;
    state.endRound();
    const pressed = this.#unsavedSinceMs !== null && (state.changeCount >= CHANGED_KEYS_MAX || state.isFull);
    if (!pressed && this.dueInMs > 0) return;
    await this.#saving;
    this.#begin(stored);
  }

  async flush(stored: () => Promise<void>): Promise<void> {
    await this.#saving;
    if (this.#unsavedSinceMs !== null) this.#begin(stored);
    await this.#saving;
  }

  /** Resolves once no save is under way, however it ended. */
  async drained(): Promise<void> {
    await this.#saving?.catch(() => {});
  }

  #begin(stored: () => Promise<void>): void {
    const writes = this.state.takeChanges();
    const { position } = this.#latest;
    this.#unsavedSinceMs = null;
    this.#committing = true;
    this.#saving = stored().then(async () => {
      await this.store.commit(writes);
      this.saved = position;
      this.#committing = false;
    });
    // After a failure a save is due again, and its wait for this one brings the failure out.
    this.#saving.catch(() => {
      this.#failed = true;
    });
  }
}
