import type { KeyCheck, Value } from "../model/mod.ts";
import type { Examiner, Finding, Moment } from "./examiner.ts";
import { Offenders, offends } from "./offenders.ts";
import { PAGE_KEYS, type Reader, Totals } from "./totals.ts";

interface Walk {
  /** The suspects of one page at a time. The last page is the value that it returns. */
  readonly pages: AsyncGenerator<Value[], Value[]>;
  /** The tables' when it began. */
  readonly version: string;
}

/**
 * Sweeps the tables a span of time and a page of keys at a time, and compares each side with the other's rows of the
 * same span. Most partners are there, so a sweep's cost grows with the rows and not with their square. Only the keys
 * that look wrong are then asked of the whole tables.
 */
export class KeyExaminer implements Examiner {
  readonly #sides: readonly (readonly [own: Totals, other: Totals | null])[];
  readonly #offenders: Offenders;
  #sweep: Walk | null = null;
  #swept: Walk | null = null;
  /** While the tables change under a long sweep, every other turn goes to their newest span. */
  #glance: Walk | null = null;
  #glanced: Walk | null = null;
  #turns = 0;

  constructor(
    private readonly check: KeyCheck,
    private readonly reader: Reader,
  ) {
    const left = new Totals(check.left, reader);
    const right = check.rule === "filled" ? null : new Totals(check.right, reader);
    this.#sides =
      check.rule === "agree" && right
        ? [
            [left, right],
            [right, left],
          ]
        : [[left, right]];
    this.#offenders = new Offenders(check, left, right);
  }

  isDone(version: string): boolean {
    return this.#swept?.version === version;
  }

  async turn(moment: Moment): Promise<void> {
    const isSeen = [this.#sweep, this.#glanced].some((walk) => walk?.version === moment.version);
    try {
      await (this.#turns++ % 2 === 1 && !isSeen ? this.#glanceOn(moment) : this.#sweepOn(moment));
    } catch (error) {
      this.#sweep = this.#glance = null;
      this.#turns = 0;
      throw error;
    }
  }

  finding(now: Moment): Finding {
    const clear: Finding = this.#swept
      ? { state: "passing", message: "No row offends", offending: 0 }
      : { state: "pending", message: "Not every row has been examined yet", offending: 0 };
    return this.#offenders.finding(now) ?? clear;
  }

  async #sweepOn(moment: Moment): Promise<void> {
    this.#sweep ??= { pages: this.#pages(moment, Infinity), version: moment.version };
    if (!(await this.#endsWithPage(this.#sweep, moment))) return;
    this.#offenders.expire();
    [this.#swept, this.#sweep, this.#turns] = [this.#sweep, null, 0];
  }

  async #glanceOn(moment: Moment): Promise<void> {
    this.#glance ??= { pages: this.#pages(moment, 1), version: moment.version };
    if (await this.#endsWithPage(this.#glance, moment)) [this.#glanced, this.#glance] = [this.#glance, null];
  }

  async #endsWithPage({ pages }: Walk, moment: Moment): Promise<boolean> {
    const { done = false, value } = await pages.next();
    await this.#offenders.confirm(value, moment);
    return done;
  }

  async *#pages({ nowMs }: Moment, spansMax: number): Walk["pages"] {
    const { check } = this;
    const { zone } = this.reader;
    const sinceMs = check.days === null ? -Infinity : zone.startOf(zone.dayOf(nowMs) - check.days);
    let suspects: Value[] | null = null;
    for (const [own, other] of this.#sides) {
      for (const span of (await own.spans(sinceMs)).slice(0, spansMax)) {
        for (let after: Value | undefined = null; after !== undefined; ) {
          if (suspects) yield suspects;
          const figures = await own.page(span, after);
          const keys = [...figures.keys()];
          const others = await other?.of(keys, span);
          suspects = keys.filter((key) => offends(check, figures.get(key), others?.get(key)));
          after = keys[PAGE_KEYS - 1];
        }
      }
    }
    return suspects ?? [];
  }
}
