import { type Buffer, isUtf8 } from "node:buffer";
import { type CsvError, type Info, parse } from "csv-parse";
import { parse as parseAll } from "csv-parse/sync";
import { pathsOf, type SourceTableSpec } from "../../model/mod.ts";
import { RECORD_BYTES_MAX } from "../limits.ts";
import type { RawRecord } from "../record.ts";
import { BadBody } from "./body.ts";
import { plainNumber } from "./csv-numbers.ts";
import { slicesOf } from "./slices.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** A title and notes may stand above the header. */
const HEADER_LINE_MAX = 20;
const NULLS = new Set(["", "NULL", "null", "\\N"]);
const CHUNK_BYTES = 64 * 1024;
/** Every row repeats the names, as JSON. */
const NAME_LENGTH_MAX = 128;

const DIALECT = { relax_column_count: true, relax_quotes: true, record_delimiter: ["\r\n", "\n", "\r"] };

interface Header {
  readonly line: number;
  readonly delimiter: string;
  readonly fields: readonly string[];
}

/** Turns CSV into rows as JSON objects, in slices, so that they take the same way as any other bare row. */
export async function* csvRecords(
  body: Buffer,
  table: SourceTableSpec | undefined,
): AsyncGenerator<RawRecord[]> {
  if (!isUtf8(body))
    throw new BadBody("Cannot read the CSV: it is not UTF-8. Save it as UTF-8 and send it again");
  const header = findHeader(body, table);
  const toRecord = recordMaker(header, table);
  let [start, line] = [0, 1];
  while (start < body.length) {
    const [firstByte, firstLine] = [start, line];
    const records: RawRecord[] = [];
    const parser = parse({
      ...DIALECT,
      delimiter: header.delimiter,
      from_line: Math.max(1, header.line - firstLine + 1),
      max_record_size: RECORD_BYTES_MAX,
      on_record: (cells: string[], { bytes, lines }: Info) => {
        if (line > header.line && cells.some((cell) => cell.trim() !== ""))
          records.push(toRecord(line, cells));
        [start, line] = [firstByte + bytes, firstLine + lines];
        return null;
      },
    }).on("error", () => {});

    let failure: unknown;
    for (let at = firstByte; !failure && !parser.writableEnded; at += CHUNK_BYTES) {
      const chunk = body.subarray(at, at + CHUNK_BYTES);
      failure = await new Promise((done) =>
        chunk.length > 0 ? parser.write(chunk, done) : parser.end(done),
      );
      yield* slicesOf(records.splice(0));
    }
    if (!failure) return;
    // The parser's own message may quote a cell, which may be a secret. Reading goes on at the next line.
    const problem =
      (failure as CsvError).code === "CSV_MAX_RECORD_SIZE"
        ? "it is too long, or a quote is never closed"
        : "a quote is never closed";
    yield [{ line: line++, text: "", problem }];
    start = body.indexOf("\n", start) + 1 || body.length;
  }
}

function fieldsOf(table: SourceTableSpec, columns: readonly string[]): string[] {
  return columns.flatMap((column) => pathsOf(column, table.columns[column]));
}

/** The header is the first line that names the table's key, which also shows the delimiter. */
function findHeader(body: Buffer, table: SourceTableSpec | undefined): Header {
  const known = table ? fieldsOf(table, Object.keys(table.columns)) : [];
  const tidy = (name: string): string =>
    name
      .trim()
      .toLowerCase()
      .replaceAll(/[\s-]+/g, "_");
  const hasKey = (fields: readonly string[]): boolean =>
    table?.key.every((column) => fieldsOf(table, [column]).some((field) => fields.includes(field))) ??
    fields.length > 1;

  const lines = body.toString("utf8", 0, CHUNK_BYTES).split(/\r\n|\n|\r/, HEADER_LINE_MAX);
  for (const [index, line] of lines.entries()) {
    for (const delimiter of DELIMITERS) {
      const [names = []] = parseAll(line, { ...DIALECT, delimiter, skip_records_with_error: true });
      const fields = names.map((name) => known.find((field) => tidy(field) === tidy(name)) ?? tidy(name));
      if (!hasKey(fields)) continue;
      if (fields.some((field) => field.length > NAME_LENGTH_MAX)) {
        throw new BadBody(
          `Cannot read the CSV: a name in its header has more than ${NAME_LENGTH_MAX} characters (line ${index + 1})`,
        );
      }
      const twice = fields.find((field, at) => known.includes(field) && fields.indexOf(field) !== at);
      if (twice) throw new BadBody(`Cannot read the CSV: its header has ${twice} twice (line ${index + 1})`);
      return { line: index + 1, delimiter, fields };
    }
  }
  const wanted = table ? `names the key, ${fieldsOf(table, table.key).join(" or ")}` : "names its columns";
  throw new BadBody(
    `Cannot read the CSV: it needs a header in its first ${HEADER_LINE_MAX} lines that ${wanted}`,
  );
}

function recordMaker(
  header: Header,
  table: SourceTableSpec | undefined,
): (line: number, cells: string[]) => RawRecord {
  const { fields, delimiter } = header;
  const named = fields.findLastIndex((field) => field !== "") + 1;
  const columns = Object.entries(table?.columns ?? {});
  const numeric = columns.flatMap(([name, { type }]) =>
    type.kind === "decimal" || type.kind === "integer" ? name : [],
  );
  const numbers = new Set(table ? fieldsOf(table, numeric) : []);

  return (line, cells) => {
    if (cells.length < named || cells.slice(fields.length).some((cell) => cell.trim() !== "")) {
      // With the cells out of step, nobody can tell which hold secrets.
      const text = table?.source.secrets.length === 0 ? JSON.stringify(cells) : "";
      return { line, text, problem: `it has ${cells.length} cells, and the header has ${named}` };
    }
    const row: Record<string, string | null> = Object.create(null);
    let problem: string | undefined;
    for (const [index, field] of fields.entries()) {
      const cell = (cells[index] ?? "").trim();
      const value = numbers.has(field) ? plainNumber(cell, delimiter) : cell;
      if (value === null)
        problem = `${field} is ${cell}, which may be thousands or decimals: save it with no thousands mark`;
      if (field !== "") row[field] = NULLS.has(cell) ? null : (value ?? cell);
    }
    return { line, text: JSON.stringify(row), problem };
  };
}
