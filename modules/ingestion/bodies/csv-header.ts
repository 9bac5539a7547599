import { BadBody } from "./body.ts";
import { type CsvRow, CsvRows, isFilled } from "./csv-rows.ts";
import { fieldName, type Layout, NAME_LENGTH_MAX, nameFinder, secretFinder } from "./layout.ts";
import { DELIMITERS, type ReadingOptions } from "./options.ts";

/** A title and notes may stand above the header. */
const HEADER_LINE_MAX = 20;
const ROWS_COMPARED = 100;
const SAMPLE_CHARS = 64 * 1024;

export interface Header {
  readonly line: number;
  readonly delimiter: string;
  /** As written. */
  readonly cells: readonly string[];
  /** The field that each cell of a row becomes. */
  readonly fields: readonly string[];
}

/** Finds the header, and with it the delimiter. Null if there is nothing but empty lines. */
export async function findHeader(
  texts: AsyncIterable<string>,
  layout: Layout,
  options: ReadingOptions,
): Promise<Header | null> {
  let sample = "";
  for await (const text of texts) {
    sample += text.slice(0, SAMPLE_CHARS);
    if (sample.length >= SAMPLE_CHARS) break;
  }
  if (!isFilled(sample)) return null;
  const declared = Object.keys(layout.fields);
  const delimiters = options.delimiter ? [DELIMITERS[options.delimiter]] : Object.values(DELIMITERS);
  const candidates = delimiters.flatMap((delimiter) => {
    const rows = [...new CsvRows(delimiter).read(sample, true)].flat();
    const first = rows.filter(({ cells }) => cells.some(isFilled)).slice(0, ROWS_COMPARED);
    return first
      .filter(({ line }) => line <= HEADER_LINE_MAX)
      .map((row) => ({
        ...row,
        delimiter,
        score: declared.length > 0 ? byNames(row, layout) : byShape(row, first),
      }));
  });
  const [best] = candidates.sort((a, b) => b.score - a.score || a.line - b.line);
  if (best && best.score > 0) return { ...best, fields: fieldsOf(best, layout) };

  const key = layout.key.map((fields) => fields.join(" or ")).join(" and ");
  const wanted = key
    ? `the key, ${key}`
    : declared.length > 0
      ? `some of ${declared.join(", ")}`
      : "its columns";
  throw new BadBody(
    `Cannot read the CSV: it needs a header in its first ${HEADER_LINE_MAX} lines that names ${wanted}`,
  );
}

/** The header of a declared table names its key, and more of its fields than any other line. */
function byNames({ cells }: CsvRow, { fields, key }: Layout): number {
  const names = cells.filter((cell) => cell.length <= NAME_LENGTH_MAX);
  const declaredAs = nameFinder(Object.keys(fields));
  const named = new Set(names.flatMap((name) => declaredAs(name) ?? []));
  return key.every((column) => column.some((field) => named.has(field))) ? named.size : 0;
}

/** Any other is the first line as wide as most, with most of its cells filled. If it begins with a number, it is data. */
function byShape(row: CsvRow, rows: readonly CsvRow[]): number {
  const byWidth = [...Map.groupBy(rows, ({ cells }) => cells.length)];
  const [[, usual = []] = []] = byWidth.sort(
    ([a, some], [b, others]) => others.length - some.length || b - a,
  );
  const filled = ({ cells }: CsvRow): number => cells.filter(isFilled).length;
  const filledMax = Math.max(...usual.map(filled));
  const first = row.cells.find(isFilled) ?? "";
  if (row !== usual.find((other) => filled(other) > filledMax / 2) || /^[-\d\s.,:/]+$/.test(first)) return 0;
  if (row.cells.length > 1) return usual.length * ROWS_COMPARED + row.cells.length;
  // A wrong delimiter also makes rows of one cell.
  return Object.values(DELIMITERS).some((delimiter) => first.includes(delimiter)) ? 0 : 1;
}

/** A column that the model lacks is kept too, under a name of its own. */
function fieldsOf({ line, cells }: CsvRow, layout: Layout): string[] {
  const refuse = (why: string): never => {
    throw new BadBody(`Cannot read the CSV: ${why} (line ${line})`);
  };
  const declaredAs = nameFinder(Object.keys(layout.fields));
  const secretAs = secretFinder(layout);
  const taken = new Set<string>();
  return cells.map((cell, index) => {
    if (cell.length > NAME_LENGTH_MAX)
      refuse(`a name in its header has more than ${NAME_LENGTH_MAX} characters`);
    const declared = declaredAs(cell);
    const isRepeat = declared !== null && taken.has(declared);
    const known = isRepeat ? null : (declared ?? secretAs(cell));
    let field = known ?? (fieldName(cell) || `column_${index + 1}`);
    while (!known && taken.has(field)) field += `_${index + 1}`;
    // A repeat is taken only if the model knows it by its own name, such as amount_5.
    if (isRepeat && !Object.hasOwn(layout.fields, field) && !secretAs(field))
      refuse(`its header has ${declared} twice`);
    taken.add(field);
    return field;
  });
}
