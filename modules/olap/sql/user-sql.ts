// What the SQL sinks share in answering a statement that a user wrote.
import { DAY_MS, parseTime, type Zone } from "../../calendar/mod.ts";
import type { AnswerType, TableSchema, Value } from "../../model/mod.ts";
import { type Answer, QueryError, suggest } from "../../query/mod.ts";
import { quote } from "./dialect.ts";

export const SQL_BYTES_MAX = 2 ** 16;
export const SQL_ROWS_MAX = 100_000;
export const SQL_ANSWER_BYTES_MAX = 2 ** 25;

export interface SqlRequest {
  readonly sql: string;
  /** All that it may read. */
  readonly tables: readonly TableSchema[];
  readonly zone: Zone;
  /** The time before which a table's rows are left out, or -Infinity. */
  horizonOf(table: string): number;
}

export interface SqlAnswer extends Pick<Answer, "columns" | "rows"> {
  /** The names of those that it read. */
  readonly tables: readonly string[];
}

/** A result as its database writes it. */
export interface TextResult {
  readonly columns: readonly { readonly name: string; readonly type: AnswerType }[];
  readonly rows: readonly (readonly (string | null)[])[];
}

/** On lines of its own, so that a comment at its end takes nothing else. One row too many shows that there are more. */
export const limitedSql = (sql: string): string =>
  `SELECT * FROM (\n${sql.trimEnd().replace(/;$/, "")}\n) LIMIT ${SQL_ROWS_MAX + 1}`;

/** The clause that leaves out a table's expired rows. `timeSql` writes a time as the database has it in that column. */
export function retainedSql(
  { name, time }: TableSchema,
  { horizonOf }: SqlRequest,
  rows: string,
  timeSql: (timeMs: number) => string = String,
): string {
  const horizonMs = horizonOf(name);
  if (time === null || horizonMs === -Infinity) return "";
  const column = `${rows}.${quote(time)}`;
  return `WHERE ${column} >= ${timeSql(horizonMs)} OR ${column} IS NULL`;
}

export const wordsOf = (words: string): ReadonlySet<string> => new Set(words.toLowerCase().split(/\s+/));

export function refuseSql(problem: string): never {
  throw new QueryError("invalid_sql", `Cannot run this SQL: ${problem.slice(0, 2000)}`);
}

export function refuseTable(name: string, tables: readonly TableSchema[]): never {
  const known = tables.map((table) => table.name);
  return refuseSql(`${name.slice(0, 100)} is not one of the model's tables. ${suggest(name, known)}`);
}

export function tooLargeSql(): never {
  const limits = `${SQL_ROWS_MAX} rows or ${SQL_ANSWER_BYTES_MAX / 2 ** 20} MiB`;
  throw new QueryError(
    "result_too_large",
    `The answer has more than ${limits}: add a LIMIT, or export a query`,
  );
}

export function sqlAnswer({ columns, rows }: TextResult, tables: readonly string[], zone: Zone): SqlAnswer {
  if (rows.length > SQL_ROWS_MAX) tooLargeSql();
  const types = Object.fromEntries(columns.map(({ name, type }) => [name, type]));
  if (Object.keys(types).length < columns.length || Object.hasOwn(types, "__proto__"))
    refuseSql("give each column a name of its own, with AS");
  const rowOf = (texts: TextResult["rows"][number]) =>
    Object.fromEntries(
      columns.map(({ name, type }, at) => [name, storedValue(texts[at] ?? null, type, zone)]),
    );
  return { columns: types, rows: rows.map(rowOf), tables };
}

function storedValue(text: string | null, { kind, scale = 0 }: AnswerType, zone: Zone): Value {
  if (text === null || kind === "text") return text;
  if (kind === "flag") return text === "true";
  if (kind === "float") return Number.isFinite(Number(text)) ? Number(text) : null;
  if (kind === "time" || kind === "date") {
    const time = parseTime(text) ?? refuseSql(`${text} is not within the years 1 to 9999`);
    return kind === "date" ? time.wallMs / DAY_MS : zone.resolve(time);
  }
  const [whole = "", fraction = ""] = text.split(".");
  return BigInt(whole + fraction.padEnd(scale, "0"));
}
