import { BadRecord, type RawRecord } from "../record.ts";
import { Secrets } from "../secrets.ts";
import type { Contents } from "./contents.ts";
import { cellReader } from "./csv-cells.ts";
import { Habits } from "./csv-habits.ts";
import { findHeader, type Header } from "./csv-header.ts";
import { numberReadings } from "./csv-numbers.ts";
import { type CsvRow, CsvRows, isFilled } from "./csv-rows.ts";
import type { Layout } from "./layout.ts";
import type { ReadingOptions } from "./options.ts";

const PART_CHARS = 4 * 2 ** 20;
/** Even an empty record takes memory. */
const RECORD_CHARS_LEAST = 200;
const TOTALS = /^(?:(?:grand )?totals?|sum|summe|gesamt|合计|总计|合計|總計)[:：]?$/i;

/** Turns CSV into rows as JSON objects, so that they take the same way as any other bare row. */
export async function* csvRecords(
  contents: Contents,
  layout: Layout,
  options: ReadingOptions,
): AsyncGenerator<RawRecord[]> {
  const header = await findHeader(contents.text(), layout, options);
  if (!header) return;
  const habits = new Habits(options);
  const toRecord = recordMaker(header, layout, habits, options);
  let part: RawRecord[] = [];
  let chars = 0;
  let last: CsvRow | undefined;
  for await (const rows of rowsUnder(header, contents)) {
    let records = rows.map(toRecord);
    if (habits.wantsSurvey) {
      await habits.survey(rowsUnder(header, contents));
      records = rows.map(toRecord);
    }
    for (const record of records) {
      if (chars >= PART_CHARS) {
        yield part;
        [part, chars] = [[], 0];
      }
      part.push(record);
      chars += Math.max(record.text.length, RECORD_CHARS_LEAST);
    }
    last = rows.at(-1) ?? last;
  }
  const problem = "it is a row of totals, which would count every other row twice";
  yield last && isTotals(last) ? part.with(-1, { ...toRecord(last), problem }) : part;
}

/** A word such as Total, and otherwise only numbers and gaps. */
function isTotals({ cells }: CsvRow): boolean {
  const [label = "", ...others] = cells.filter(isFilled);
  return (
    TOTALS.test(label.trim()) &&
    !cells.every(isFilled) &&
    others.every((cell) => numberReadings(cell.trim()).size > 0)
  );
}

/** Leaves out empty rows, and the header where joined files repeat it. */
async function* rowsUnder(header: Header, contents: Contents): AsyncGenerator<CsvRow[]> {
  const isHeader = (cells: readonly string[]): boolean =>
    header.cells.every((name, index) => name.trim() === cells[index]?.trim());
  const isData = ({ line, cells, problem }: CsvRow): boolean =>
    line > header.line && (problem !== undefined || (cells.some(isFilled) && !isHeader(cells)));
  for await (const rows of new CsvRows(header.delimiter, header.cells.length).readAll(contents.text()))
    yield rows.filter(isData);
}

function recordMaker(
  header: Header,
  layout: Layout,
  habits: Habits,
  options: ReadingOptions,
): (row: CsvRow) => RawRecord {
  const width = header.cells.length;
  const named = header.cells.findLastIndex(isFilled) + 1;
  const secrets = new Secrets(layout.source);
  const types = new Map(Object.entries(layout.fields));
  const columns = header.fields.map((field, index) => {
    const isSecret = secrets.removeFromRow({ [field]: true }, layout.table);
    return {
      field,
      index,
      read: isSecret ? () => null : cellReader(header, index, types.get(field), habits, options),
    };
  });
  // One object serves every row, as only its text is kept.
  const row: Record<string, unknown> = {};

  return ({ line, cells, problem }) => {
    if (problem !== undefined) return { line, text: "", problem };
    if (cells.length < named || (cells.length > width && cells.slice(width).some(isFilled))) {
      // With the cells out of step, nobody can tell which hold secrets.
      const text = layout.source.secrets.length === 0 ? JSON.stringify(cells) : "";
      return { line, text, problem: `it has ${cells.length} cells, and the header has ${named}` };
    }
    for (const { field, index, read } of columns) {
      const cell = cells[index] ?? "";
      try {
        // A delimiter at the end of each line makes no column.
        row[field] = index >= named && cell === "" ? undefined : read(cell);
      } catch (error) {
        if (!(error instanceof BadRecord)) throw error;
        problem ??= error.message;
        // Marked, so that a replay of the dead letter cannot read it one way by chance.
        row[field] = `${cell.trim()}?`;
      }
    }
    return { line, text: JSON.stringify(row), problem };
  };
}
