import Papa from "papaparse";
import { RECORD_BYTES_MAX } from "../limits.ts";

/** Small enough that its cells are garbage before they are ever moved. */
const WINDOW_CHARS = 64 * 1024;

export interface CsvRow {
  readonly line: number;
  /** None if the row has a problem. */
  readonly cells: string[];
  readonly problem?: string;
}

const UNCLOSED = "a quote is never closed, or text follows its closing quote";

/**
 * Cuts text into rows. A stray quote would make one cell of many rows, so a row that is broken, or that spans lines
 * and does not have `width` cells, costs only its first line, and reading goes on at the next.
 */
export class CsvRows {
  #line = 1;
  #rest = "";
  /** Within a line that is too long. */
  #skipping = false;
  /** Starts again from one line after each broken row, so that many of them cost no more than their length. */
  #windowChars = WINDOW_CHARS;

  constructor(
    private readonly delimiter: string,
    private readonly width = 0,
  ) {}

  async *readAll(texts: AsyncIterable<string>): AsyncGenerator<CsvRow[]> {
    for await (const text of texts) yield* this.read(text, false);
    yield* this.read("", true);
  }

  *read(more: string, isLast: boolean): Generator<CsvRow[]> {
    const text = this.#rest + more + (isLast ? "\n" : "");
    let start = 0;
    while (start < text.length) {
      const lineEnd = text.indexOf("\n", start) + 1;
      if (this.#skipping || (lineEnd || text.length) - start > RECORD_BYTES_MAX) {
        if (!this.#skipping) yield [this.#broken(`it is too long: the limit is ${RECORD_BYTES_MAX} bytes`)];
        [this.#skipping, start] = [lineEnd === 0, lineEnd || text.length];
        continue;
      }
      if (lineEnd === 0) break;
      const end = Math.max(lineEnd, text.lastIndexOf("\n", start + this.#windowChars) + 1);
      const isAll = start + this.#windowChars >= text.length;
      const { rows, used, stop } = this.#parse(text.slice(start, end));
      start += used;
      const cannotClose = (isAll && isLast) || end - start > RECORD_BYTES_MAX;
      if (stop === "broken" || (stop === "open" && cannotClose)) {
        rows.push(this.#broken(UNCLOSED));
        [start, this.#windowChars] = [text.indexOf("\n", start) + 1, 1];
      } else
        this.#windowChars = Math.min(2 * this.#windowChars, stop && used === 0 ? Infinity : WINDOW_CHARS);
      if (rows.length > 0) yield rows;
      if (stop === "open" && isAll && !cannotClose) break;
    }
    this.#rest = text.slice(start);
  }

  #broken(problem: string): CsvRow {
    return { line: this.#line++, cells: [], problem };
  }

  /** Reads whole lines, up to a row that is broken or whose quote is still open. */
  #parse(lines: string): { rows: CsvRow[]; used: number; stop: "broken" | "open" | null } {
    const rows: CsvRow[] = [];
    let used = 0;
    let stop: "broken" | "open" | null = null;
    // Papa drops a leading byte order mark and counts from after it, so the text begins with an empty row.
    Papa.parse<string[]>(`\n${lines}`, {
      delimiter: this.delimiter,
      newline: "\n",
      step: ({ data, errors, meta }, parser) => {
        const end = meta.cursor - 1;
        if (end === used) return;
        const cells = data.length > this.width ? rejoined(data, this.delimiter) : data;
        const spanned = linesIn(lines, used, end);
        if (errors.length > 0) stop = errors[0]?.code === "MissingQuotes" ? "open" : "broken";
        else if (spanned > 1 && this.width > 0 && cells.length !== this.width) stop = "broken";
        if (stop) return parser.abort();
        rows.push({ line: this.#line, cells });
        this.#line += spanned;
        used = end;
      },
    });
    return { rows, used, stop };
  }
}

/** Papa sees a quote only at the very start of a cell, so it cuts the second cell of `a, "b, c"` in two. */
function rejoined(pieces: readonly string[], delimiter: string): string[] {
  const cells: string[] = [];
  let opened = -1;
  for (const piece of pieces) {
    cells.push(piece);
    if (!piece.includes('"') || piece.split('"').length % 2 === 1) continue;
    if (opened >= 0 && piece.trimEnd().endsWith('"')) {
      cells.push(cells.splice(opened).join(delimiter));
      opened = -1;
    } else opened = /^ +"/.test(piece) ? cells.length - 1 : -1;
  }
  return cells;
}

function linesIn(text: string, start: number, end: number): number {
  let lines = 0;
  for (let at = start; at < end; at = text.indexOf("\n", at) + 1 || end) lines++;
  return lines;
}

export const isFilled = (cell: string): boolean => cell.trim() !== "";
