// What the database has and the log does not yet, which no answer can reflect.
import type { Progress } from "./progress.ts";

/** The binlog's end is looked up every second, so a shorter wait says nothing. */
const BEHIND_MS_MIN = 3000;

export interface Arrears {
  readonly table: string;
  readonly lagMs: number;
  readonly warning: string;
}

export class Backlog {
  readonly #beganMs = performance.now();
  /** When the binlog last ended at a place that is now logged. */
  levelMs: number | null = null;

  constructor(private readonly progress: Progress) {}

  /** `isConnected` tells a binlog that is being read from one that cannot be. */
  of(tables: readonly string[], isConnected: boolean): Arrears[] {
    const { copies, debts } = this.progress;
    const binlogLagMs = Math.round(performance.now() - (this.levelMs ?? this.#beganMs));
    const isLevel = isConnected && this.levelMs !== null && binlogLagMs < BEHIND_MS_MIN;
    const binlog = `${isConnected ? "MySQL's binlog has not been read to its end" : "Freshet is not connected to MySQL"}, so recent changes may be missing`;
    return tables.flatMap((table) => {
      const found = isLevel ? [] : [{ table, lagMs: binlogLagMs, warning: binlog }];
      const work = copies.get(table) ?? debts.get(table);
      if (!work) return found;
      const warning = `${table} is still being read from MySQL, so rows may be missing or out of date`;
      return [...found, { table, lagMs: Math.max(0, Date.now() - work.owedAtMs), warning }];
    });
  }
}
