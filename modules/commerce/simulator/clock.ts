export const SECOND_MS: number = 1_000;
export const MINUTE_MS: number = 60 * SECOND_MS;
export const HOUR_MS: number = 60 * MINUTE_MS;
export const DAY_MS: number = 24 * HOUR_MS;

/** Zones change their offset only on a quarter hour, so one slow `Intl` call serves fifteen minutes. */
const OFFSET_SPAN_MS: number = 15 * MINUTE_MS;
const OFFSETS_CACHED_MAX: number = 4_096;

/** Simulated time, and how it reads on the shop's wall. */
export class Clock {
  nowMs: number;
  readonly #zone: Intl.DateTimeFormat;
  readonly #offsetsMs = new Map<number, number>();

  constructor(startMs: number, timezone: string) {
    this.nowMs = startMs;
    this.#zone = new Intl.DateTimeFormat("en-US", { timeZone: timezone, timeZoneName: "longOffset" });
  }

  /** Local days since 1970-01-01. */
  get today(): number {
    return Math.floor(this.wallMs(this.nowMs) / DAY_MS);
  }

  /** As MySQL prints a DATETIME. */
  datetime(atMs: number): string {
    const iso = new Date(this.wallMs(atMs)).toISOString();
    return `${iso.slice(0, 10)} ${iso.slice(11, 19)}`;
  }

  /** The wall clock at that instant, counted as if it were UTC. */
  wallMs(atMs: number): number {
    const span = Math.floor(atMs / OFFSET_SPAN_MS);
    let offsetMs = this.#offsetsMs.get(span);
    if (offsetMs === undefined) {
      const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(this.#zone.format(atMs)) ?? [];
      offsetMs = (sign === "-" ? -1 : 1) * (Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS);
      if (this.#offsetsMs.size >= OFFSETS_CACHED_MAX) this.#offsetsMs.clear();
      this.#offsetsMs.set(span, offsetMs);
    }
    return atMs + offsetMs;
  }
}
