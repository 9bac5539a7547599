import type { KeyCheck, TableSchema, Value } from "../model/mod.ts";
import type { Change } from "../rows/mod.ts";
import { type Examiner, type Finding, type Moment, type Pace, paceAfter } from "./examiner.ts";
import { Offenders, offends } from "./offenders.ts";
import { PAGE_KEYS, type Piece, type Reader, Totals } from "./totals.ts";
import { Touched, type Touches } from "./touched.ts";

/** The first sweep begins in a hurry only on small tables. On large ones that would hold up every query after a start. */
const FIRST_LOOK = { turns: 2, rowsMax: 500_000 };

interface Walk {
  /** The suspects of one page at a time. The last page is the value that it returns. */
  readonly pages: AsyncGenerator<Value[], Value[]>;
  readonly began: Moment;
}

/** Some suspects, and the key to go on after if there may be more. */
type Page = [suspects: Value[], last: Value | undefined];

type Side = readonly [own: Totals, other: Totals | null];

/**
 * Sweeps the tables a span of time at a time, and compares each side with the other's rows of the same span. Most
 * partners are there, so a sweep's cost grows with the rows and not with their square. Only the keys that look wrong
 * are then asked of the whole tables. A glance does the same for what has changed since the last one.
 */
export class KeyExaminer implements Examiner {
  readonly #sides: readonly Side[];
  readonly #offenders: Offenders;
  #touched: Touched;
  #sweepTurns = 0;
  #sweep: Walk | null = null;
  #glance: Walk | null = null;
  /** When the last whole sweep began, and when a glance last had a turn. */
  #swept: Moment | null = null;
  #glanced: Moment | null = null;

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
    this.#touched = new Touched(check);
  }

  pace(moment: Moment): Pace | null {
    if (moment.rowsMax > FIRST_LOOK.rowsMax) this.#glanced ??= moment;
    else if (!this.#swept && this.#sweepTurns < FIRST_LOOK.turns) return "overdue";
    return this.#swept?.version === moment.version ? null : (this.#glancePace(moment) ?? "routine");
  }

  note(table: TableSchema, changes: readonly Change[]): void {
    this.#touched.note(table, changes);
  }

  handOver(): Touches | null {
    const { touches } = this.#touched;
    this.#touched = new Touched(this.check);
    return touches;
  }

  takeOver(touches: Touches): void {
    this.#touched.absorb(touches);
    // Word of a change may come after the glance that its rows were counted for.
    this.#glanced &&= { ...this.#glanced, version: "" };
  }

  async turn(moment: Moment): Promise<void> {
    try {
      await (this.#glancePace(moment) ? this.#glanceOn(moment) : this.#sweepOn(moment));
    } catch (error) {
      this.#sweep = this.#glance = null;
      throw error;
    }
  }

  finding(now: Moment): Finding {
    const clear: Finding = this.#swept
      ? { state: "passing", message: "No row offends", offending: 0 }
      : { state: "pending", message: "Not every row has been examined yet", offending: 0 };
    return this.#offenders.finding(now) ?? clear;
  }

  #glancePace({ version, nowMs }: Moment): Pace | null {
    if (!this.#glanced) return null;
    const pace = paceAfter(nowMs - this.#glanced.nowMs);
    if (this.#glance) return pace ?? "prompt";
    return this.#glanced.version === version ? null : pace;
  }

  async #sweepOn(moment: Moment): Promise<void> {
    const piecesOf = async (own: Totals): Promise<Piece[]> =>
      (await own.spans(this.#sinceMs(moment))).map((span) => ({ span }));
    this.#sweepTurns++;
    this.#glanced ??= moment;
    this.#sweep ??= { pages: this.#pages(piecesOf), began: moment };
    if (!(await this.#endsWithPage(this.#sweep, moment))) return;
    this.#offenders.expire();
    [this.#swept, this.#sweep] = [this.#sweep.began, null];
  }

  async #glanceOn(moment: Moment): Promise<void> {
    if (!this.#glance) {
      const pieces = this.#touched.pieces(this.#sinceMs(moment), moment.nowMs);
      this.#touched = new Touched(this.check);
      this.#glance = { pages: this.#pages(async () => pieces), began: moment };
    }
    const { version } = this.#glance.began;
    if (await this.#endsWithPage(this.#glance, moment)) this.#glance = null;
    this.#glanced = { ...moment, version };
  }

  #sinceMs({ nowMs }: Moment): number {
    const { zone } = this.reader;
    return this.check.days === null ? -Infinity : zone.startOf(zone.dayOf(nowMs) - this.check.days);
  }

  async #endsWithPage({ pages }: Walk, moment: Moment): Promise<boolean> {
    const { done = false, value } = await pages.next();
    if (value.length > 0) await this.reader.levelled();
    await this.#offenders.confirm(value, moment);
    return done;
  }

  async *#pages(piecesOf: (own: Totals) => Promise<Piece[]>): Walk["pages"] {
    let suspects: Value[] = [];
    for (const side of this.#sides) {
      // One side's last page goes with the next one's first, so that a glance is mostly one turn.
      let pages = 0;
      for (const piece of await piecesOf(side[0])) {
        for (let after: Value | undefined = null; after !== undefined; ) {
          if (pages++ > 0) yield suspects.splice(0);
          const [found, last]: Page = await this.#page(side, piece, after);
          [suspects, after] = [suspects.concat(found), last];
        }
      }
    }
    return suspects;
  }

  /** A sink that can join gives only the suspects. */
  async #page([own, other]: Side, piece: Piece, after: Value): Promise<Page> {
    const { check } = this;
    const { unmatched } = this.reader;
    if (other && unmatched) {
      const rows = await unmatched({
        own: own.plan(piece, after),
        other: other.plan(piece, after),
        tolerance: check.rule === "agree" ? check.tolerance : null,
        limit: PAGE_KEYS,
      });
      const keys = rows.map(({ _key = null }) => _key);
      return [keys, keys[PAGE_KEYS - 1]];
    }
    const figures = await own.page(piece, after);
    const keys = [...figures.keys()];
    const others = await other?.of(keys, piece.span);
    return [keys.filter((key) => offends(check, figures.get(key), others?.get(key))), keys[PAGE_KEYS - 1]];
  }
}
