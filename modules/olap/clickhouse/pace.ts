/** Each insert makes a part, which costs the server about the same however few rows it has. */
const FLUSH_MS = 60;
const INSERT_MS = 20;
const INTERVAL_MS_MAX = 550;
/** Past this many rows a flush is catching up, and fewer, larger parts matter more than freshness. */
const FRESH_ROWS_MAX = 50_000;
const MS_PER_FURTHER_ROW = 0.02;
const FURTHER_MS_MAX = 1000;
/** Time not used is saved up to here, so a few writes after a lull do not wait at all. */
const SAVED_MS_MAX = 1000;

/** Spaces flushes out by what each costs the server. */
export class Pace {
  #nextMs = -Infinity;

  /** How long to wait after a flush that has just ended. */
  pauseMs(nowMs: number, inserts: number, rows: number): number {
    const usualMs = Math.min(INTERVAL_MS_MAX, FLUSH_MS + inserts * INSERT_MS);
    const furtherMs = Math.min(FURTHER_MS_MAX, Math.max(0, rows - FRESH_ROWS_MAX) * MS_PER_FURTHER_ROW);
    this.#nextMs = Math.max(this.#nextMs, nowMs - SAVED_MS_MAX) + usualMs + furtherMs;
    return Math.max(0, this.#nextMs - nowMs);
  }
}
