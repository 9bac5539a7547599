import type { Inspected, Inspection } from "./inspection.ts";
import type { CheckResult } from "./result.ts";
import type { Touches } from "./touched.ts";

const TOUCHES = "checks";
/** Noting costs writes nothing once it is full, so it is not emptied often. */
const TICKS_PER_POST = 5;
/** A leader that has been silent for this long no longer vouches for its results. */
const SILENCE_MS_MAX = 60_000;

interface Report {
  readonly atMs: number;
  readonly results: readonly CheckResult[];
}

/** In a group only the leader examines. The others tell it which keys they have written, and show its results. */
export class Liaison {
  #ticks = 0;
  #heard: { readonly report: Report; readonly sinceMs: number } | null = null;

  constructor(
    private readonly inspections: readonly Inspection[],
    private readonly warehouse: Inspected,
  ) {}

  get results(): CheckResult[] {
    const { warehouse } = this;
    const isFollowing = warehouse.bulletin()?.leads === false;
    const heard = isFollowing && this.#heard;
    const reported = heard && warehouse.now() - heard.sinceMs <= SILENCE_MS_MAX ? heard.report.results : [];
    return this.inspections.map((own) => reported.find(({ name }) => name === own.check.name) ?? own.result);
  }

  async tick(): Promise<void> {
    const bulletin = this.warehouse.bulletin();
    if (!bulletin) return;
    if (bulletin.leads) {
      // What is missed is left to the sweep.
      for (const [name, touches] of (await bulletin.read<[string, Touches]>(TOUCHES)) ?? [])
        this.inspections.find(({ check }) => check.name === name)?.examiner.takeOver?.(touches);
    } else if (++this.#ticks % TICKS_PER_POST === 0) {
      for (const { check, examiner } of this.inspections) {
        const touches = examiner.handOver?.();
        if (touches) bulletin.post(TOUCHES, [check.name, touches]);
      }
    }
    // The leader's clock only tells one report from the next.
    const nowMs = this.warehouse.now();
    const report = await bulletin.swap<Report>({ atMs: nowMs, results: this.results });
    if (report && report.atMs !== this.#heard?.report.atMs) this.#heard = { report, sinceMs: nowMs };
  }
}
