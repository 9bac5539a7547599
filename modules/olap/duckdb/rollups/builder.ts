import type { Notices } from "../../../links/mod.ts";
import type { Remote } from "../remote.ts";
import type { Coverage } from "./coverage.ts";
import {
  byPart,
  DAYS_PER_PART_MAX,
  HOUR_MS,
  isWholeDay,
  mergedSql,
  type Piece,
  pieceSql,
  sweepSql,
} from "./layout.ts";
import { Pace } from "./pace.ts";
import type { RolledTable } from "./rolled-table.ts";
import type { Rollups } from "./rollups.ts";

/** Even a small day gains by a rollup: a query that reads no rows need not wait for the recent ones to be laid over them. */
const DAY_ROWS_MIN = 2000;
/** This many parts of different values are merged, so that a value is read once and not once a day. */
const PARTS_TO_MERGE = 3;

export interface BuilderOptions {
  readonly rollupDayRowsMin?: number;
  readonly rollupPauseMs?: number;
}

export interface BuilderParts {
  readonly remote: Remote;
  readonly rollups: Rollups;
  readonly notices: Notices;
  /** Sends the lists of pieces, as a write. */
  send(): Promise<void>;
  sync(): Promise<void>;
}

/** Builds rollups one piece at a time, from the rows in the file. It stops when no day lacks one. */
export class Builder {
  readonly #pace: Pace;
  readonly #dayRowsMin: number;
  #synced: Promise<void> = Promise.resolve();
  #syncs = 0;
  #running: Promise<void> | null = null;
  #lastPart: number;

  constructor(
    private readonly parts: BuilderParts,
    options: BuilderOptions,
  ) {
    this.#pace = new Pace(options.rollupPauseMs);
    this.#dayRowsMin = options.rollupDayRowsMin ?? DAY_ROWS_MIN;
    const pieces = parts.rollups.coverages.flatMap((coverage) => [...coverage.pieces.values()]);
    this.#lastPart = pieces.reduce((last, { part }) => Math.max(last, part), 0);
  }

  /** Resolves once there is nothing left to build. */
  wake(): Promise<void> {
    this.#running ??= this.#run();
    return this.#running;
  }

  noteBatch(rows: number): void {
    this.#pace.noteBatch(rows);
  }

  noteSync(synced: Promise<void>): void {
    this.#synced = synced;
    this.#syncs++;
  }

  stop(): void {
    this.#pace.stop();
  }

  async #run(): Promise<void> {
    const pace = this.#pace;
    // So that a burst of writes asks only once whether there is work.
    await this.#pause().catch(() => {});
    while (!pace.isStopped && this.#hasWork()) {
      await this.#round().catch(async (error: Error) => {
        if (!pace.isStopped)
          this.parts.notices.warn(`Cannot build a rollup, and will try again: ${error.message}`);
        await pace.afterFailure().catch(() => {});
      });
    }
    this.#running = null;
  }

  #hasWork(): boolean {
    const { rollups } = this.parts;
    return (
      rollups.tables.some((table) => !table.isSurveyed || table.daysToBuild(this.#dayRowsMin).length > 0) ||
      rollups.coverages.some((coverage) => coverage.isUnsaved || coverage.isUnswept || mergeable(coverage))
    );
  }

  async #round(): Promise<void> {
    const { rollups, remote } = this.parts;
    const pace = this.#pace;
    const unswept = rollups.coverages.filter(({ isUnswept }) => isUnswept);
    const sweeps = unswept.map(
      (coverage) => [coverage, [...byPart(coverage.pieces.values()).keys()]] as const,
    );
    const lastPart = this.#lastPart;
    rollups.round++;
    await this.#save();
    for (const { table, coverage, day, hours } of this.#due())
      if (isUrgent(hours) && !pace.isStopped) await this.#build(table, coverage, day);
    if (pace.isAtFullLoad) return;
    for (const [coverage, listed] of sweeps) await this.#sweep(coverage, listed, lastPart);
    for (const table of rollups.tables) if (!table.isSurveyed) await pace.step(() => table.survey(remote));

    for (const { table, coverage, day } of this.#due()) {
      if (pace.isRoundOver) return;
      await pace.step(() => this.#build(table, coverage, day));
    }
    for (const coverage of rollups.coverages) {
      const pieces = mergeable(coverage);
      if (pieces && !pace.isRoundOver) await pace.step(() => this.#merge(coverage, pieces));
    }
  }

  #pause(): Promise<void> {
    return this.#pace.betweenRounds(() => this.#due().some(({ hours }) => isUrgent(hours)));
  }

  /** What queries have wanted comes first, and then the latest days. */
  #due(): { table: RolledTable; coverage: Coverage; day: number; hours: number }[] {
    const { tables, round } = this.parts.rollups;
    const all = tables.flatMap((table) =>
      table
        .daysToBuild(this.#dayRowsMin)
        .flatMap((day) =>
          table.coverages.map((coverage) => ({ table, coverage, day, hours: coverage.hoursDue(day, round) })),
        ),
    );
    return all
      .filter(({ hours }) => hours > 0)
      .sort((a, b) => Number(b.coverage.isWanted) - Number(a.coverage.isWanted) || b.day - a.day);
  }

  /** Resolves once the lists of pieces and all writes so far are in the file. A commit is dear, so it waits for one that comes anyway. */
  async #save(): Promise<void> {
    if (this.parts.rollups.coverages.some(({ isUnsaved }) => isUnsaved)) await this.parts.send();
    const syncs = this.#syncs;
    await this.#pause();
    if (this.#syncs === syncs && this.#pace.sawWrites) await this.#pause();
    await (this.#syncs === syncs ? this.parts.sync() : this.#synced);
  }

  /** Rows go only once the file no longer lists them. It did list these, when `lastPart` was the newest. */
  async #sweep(coverage: Coverage, listed: readonly number[], lastPart: number): Promise<void> {
    await this.#pace.step(() => this.parts.remote("alter", [sweepSql(coverage.name, listed, lastPart)]));
    const kept = byPart(coverage.pieces.values());
    coverage.isUnswept = coverage.lastPart > lastPart || listed.some((part) => !kept.has(part));
  }

  async #build(table: RolledTable, coverage: Coverage, day: number): Promise<void> {
    const { rollups, remote } = this.parts;
    const hours = coverage.hoursDue(day, rollups.round);
    if (hours === 0) return;
    const fromMs = rollups.zone.startOf(day);
    const piece = { day, fromMs, toMs: fromMs + hours * HOUR_MS, part: ++this.#lastPart, rows: 0 };
    coverage.lastPart = piece.part;
    const select = pieceSql(coverage.rollup, piece);
    const rows = await remote("fill", [coverage.name, piece.part, select, isUrgent(hours)]).catch((error) => {
      // So that the other days get their turn.
      coverage.touch(day, hours - 1, rollups.round);
      coverage.waitLonger(day);
      throw error;
    });
    if (hours < 24) coverage.isWanted = false;
    if (coverage.quietHours(day, rollups.round) >= hours && table.canRollUp(day))
      coverage.add({ ...piece, rows });
    else {
      coverage.isUnswept = true;
      coverage.waitLonger(day);
    }
  }

  async #merge(coverage: Coverage, pieces: readonly Piece[]): Promise<void> {
    const { name, rollup } = coverage;
    const part = ++this.#lastPart;
    const select = mergedSql(name, rollup, pieces, part);
    const rows = (await this.parts.remote("fill", [name, part, select, false])) / pieces.length;
    coverage.isUnswept = true;
    for (const piece of pieces)
      if (coverage.pieces.get(piece.day) === piece) coverage.add({ ...piece, part, rows });
  }
}

/** Part of a day is built only for queries, and costs no more than it saves the next of them. */
const isUrgent = (hours: number): boolean => hours < 24;

function mergeable({ rollup, pieces }: Coverage): Piece[] | undefined {
  if (rollup.totals.length > 0) return undefined;
  const blocks = Map.groupBy(pieces.values().filter(isWholeDay), ({ day }) =>
    Math.floor(day / DAYS_PER_PART_MAX),
  );
  return blocks.values().find((own) => byPart(own).size >= PARTS_TO_MERGE);
}
