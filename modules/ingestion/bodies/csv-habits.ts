import type { ColumnType } from "../../model/mod.ts";
import { show } from "../json.ts";
import { BadRecord } from "../record.ts";
import { dateReadings } from "./csv-dates.ts";
import { numberReadings } from "./csv-numbers.ts";
import type { CsvRow } from "./csv-rows.ts";
import { howToSet, type ReadingOptions } from "./options.ts";

/** Something that each country writes its own way. */
interface Habit {
  readonly option: "date_order" | "decimal_mark";
  /** What a cell means under each way that fits it, or under null if no way has a say. */
  readonly readings: (cell: string) => ReadonlyMap<string | null, string>;
}

const DATES: Habit = { option: "date_order", readings: dateReadings };
const NUMBERS: Habit = { option: "decimal_mark", readings: numberReadings };
const HABITS: Partial<Record<ColumnType["kind"], Habit>> = {
  time: DATES,
  date: DATES,
  decimal: NUMBERS,
  integer: NUMBERS,
};
/** Workbooks count from 1900 or from 1904, and a CSV does not say which. */
const DAY_COUNT = /^\d{5}(?:[.,]\d+)?$/;
/** No date or number is longer. */
const CELL_LENGTH_MAX = 80;
const UNSETTLED = "and the file does not settle it";

/** Whether a record's problem is a cell that can be read two ways, so that an option would mend it. */
export const isUnsettled = (problem: string): boolean => problem.includes(UNSETTLED);

interface Column {
  readonly index: number;
  readonly field: string;
  readonly habit: Habit;
  /** The ways that fit every cell so far. Unset while any would. */
  ways?: ReadonlySet<string | null>;
}

/**
 * Reads a file's dates and numbers. A cell that can be read two ways is settled by an option, else by the other cells of
 * its column, else by those of the other columns. It is never guessed.
 */
export class Habits {
  /** A cell was met that the rest of the file may settle. */
  wantsSurvey = false;
  #surveyed = false;
  readonly #columns: Column[] = [];

  constructor(private readonly options: ReadingOptions) {}

  /** Gives a function from a cell to its plain spelling, which throws `BadRecord`. `usual` is the way of a clean file. */
  reader(
    index: number,
    field: string,
    { kind }: ColumnType,
    usual: (cell: string) => string | null,
  ): (cell: string) => string {
    const habit = HABITS[kind];
    if (!habit) return (cell) => cell;
    const column = { index, field, habit };
    this.#columns.push(column);
    return (cell) => (cell.length > CELL_LENGTH_MAX ? cell : this.#read(column, cell, usual));
  }

  async survey(rows: AsyncIterable<CsvRow[]>): Promise<void> {
    for await (const some of rows) {
      for (const column of this.#columns) {
        const cells = new Set(some.map(({ cells }) => cells[column.index]?.trim() ?? ""));
        for (const cell of cells) {
          const ways = new Set(cell.length > CELL_LENGTH_MAX ? [] : column.habit.readings(cell).keys());
          if (ways.size > 0 && !ways.has(null)) column.ways = column.ways?.intersection(ways) ?? ways;
        }
      }
    }
    [this.#surveyed, this.wantsSurvey] = [true, false];
  }

  #read(column: Column, cell: string, usual: (cell: string) => string | null): string {
    const { field, habit } = column;
    const readings = habit.readings(cell);
    if (habit === DATES && DAY_COUNT.test(cell))
      throw new BadRecord(
        `${field} is ${cell}, a spreadsheet's count of days: format the column as dates and save it again`,
      );
    // The column's own reader says what is wrong with it.
    if (readings.size === 0) return cell;
    const chosen = this.options[habit.option];
    const certain = readings.get(null) ?? (chosen ? readings.get(chosen) : agreed([...readings.values()]));
    if (certain !== undefined) return certain;
    if (chosen)
      throw new BadRecord(`${field} is ${show(cell)}, which does not fit ${howToSet(habit.option, chosen)}`);

    this.wantsSurvey = !this.#surveyed;
    const under = (columns: readonly Column[]): string | undefined =>
      agreed(
        [...readings].flatMap(([way, plain]) =>
          columns.every(({ ways }) => ways?.has(way) ?? true) ? plain : [],
        ),
      );
    const settled =
      under([column]) ??
      under(this.#columns.filter((other) => other.habit === habit)) ??
      readings.get(usual(cell));
    if (settled !== undefined) return settled;
    const option = howToSet(habit.option, [...readings.keys()].join(" or "));
    throw new BadRecord(
      `${field} is ${show(cell)}, which may be ${[...new Set(readings.values())].join(" or ")}, ${UNSETTLED}: say which with ${option}`,
    );
  }
}

function agreed(readings: readonly string[]): string | undefined {
  return readings.every((plain) => plain === readings[0]) ? readings[0] : undefined;
}
