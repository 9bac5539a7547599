/** Dates in the warehouse's time zone, handed to every model function. */
export interface Calendar {
  readonly timezone: string;
  /** The date on which a time falls, in epoch days. */
  dayOf(timeMs: number): number;
  /** The first moment of a date. */
  startOf(day: number): number;
  /** Whole years from one date to a later one. */
  yearsBetween(fromDay: number, toDay: number): number;
}
