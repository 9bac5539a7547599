// A statement that a user wrote: what ClickHouse's parser may find in it, and how it is run.
import type { ResponseJSON } from "@clickhouse/client";
import type { AnswerType, TableSchema } from "../../model/mod.ts";
import { quote } from "../sql/dialect.ts";
import {
  limitedSql,
  refuseSql,
  refuseTable,
  retainedSql,
  type SqlRequest,
  type TextResult,
  wordsOf,
} from "../sql/user-sql.ts";
import { type Layout, timeSql } from "./layout.ts";
import { literal } from "./literal.ts";

const NODES =
  wordsOf(`SelectWithUnionQuery SelectIntersectExceptQuery SelectQuery ExpressionList Subquery WithElement
  TablesInSelectQuery TablesInSelectQueryElement TableExpression TableIdentifier TableJoin Identifier Literal Function
  Asterisk QualifiedAsterisk OrderByElement WindowListElement WindowDefinition DataType`);

/** Nothing here reads a file, a setting, a dictionary or another table. */
const FUNCTIONS =
  wordsOf(`plus minus multiply divide intDiv modulo negate equals notEquals less greater lessOrEquals
  greaterOrEquals and or not in notIn exists tuple like notLike ilike notILike isNull isNotNull if multiIf
  caseWithExpression coalesce ifNull nullIf cast
  count countIf countDistinct uniq uniqExact uniqExactIf sum sumIf avg avgIf min minIf max maxIf any any_value argMin argMax
  median quantile quantileExact stddevPop stddevSamp varPop varSamp corr covarPop covarSamp grouping
  row_number rank dense_rank percent_rank ntile lag lead lagInFrame leadInFrame first_value last_value nth_value
  abs ceil ceiling floor round trunc sign sqrt pow power exp ln log log2 log10 greatest least
  length lengthUTF8 char_length lower upper lowerUTF8 upperUTF8 trim trimBoth trimLeft trimRight left right substr substring
  substringUTF8 concat replace replaceAll replaceRegexpAll match extract position startsWith endsWith empty notEmpty
  toString toInt32 toInt64 toUInt64 toFloat64 toDecimal64 toDecimal128 toDate toDate32 toDateTime toDateTime64
  now now64 today yesterday current_date date_trunc dateTrunc date_diff dateDiff formatDateTime toTimeZone toUnixTimestamp
  toYear toQuarter toMonth toISOWeek toDayOfMonth toDayOfWeek toDayOfYear toHour toMinute toSecond toYYYYMM year month day hour
  toStartOfYear toStartOfQuarter toStartOfMonth toStartOfWeek toMonday toStartOfDay toStartOfHour toStartOfMinute
  toStartOfInterval toIntervalYear toIntervalQuarter toIntervalMonth toIntervalWeek toIntervalDay toIntervalHour
  toIntervalMinute toIntervalSecond`);

export const parsingSql = (sql: string): string => `EXPLAIN AST ${limitedSql(sql)}`;

/** The server writes the statement anew, with no comments, text only in ' and names only in `. */
export const tidyingSql = (sql: string): string =>
  `SELECT formatQuerySingleLine(${literal(limitedSql(sql))})`;

/** The tree has a line for each part and does not escape names, so a line break in one could forge parts. */
export function requireOneLineNames(tidied: string): void {
  for (const [quoted] of tidied.matchAll(/'(\\.|[^'\\])*'|`(\\.|[^`\\])*`/gs))
    if (quoted.startsWith("`") && quoted.includes("\\"))
      refuseSql("a name may have no line break, tab or \\");
}

/** Checks the lines of a statement's tree, and gives the names that it reads from. Some may be its own WITH queries. */
export function namesRead(lines: readonly string[], tables: readonly TableSchema[]): Set<string> {
  const names = new Set<string>();
  const path: { kind: string; name: string; children: number }[] = [];
  for (const line of lines) {
    const [kind = "", name = ""] = line.trimStart().split(" ");
    path.length = Math.min(path.length, line.length - line.trimStart().length);
    const [parent, call] = [path.at(-1), path.at(-2)];
    const isLaterArgument = parent !== undefined && parent.children++ > 0 && call?.kind === "Function";
    if (!NODES.has(kind.toLowerCase())) refuseSql(`${kind === "Set" ? "SETTINGS" : kind} is not allowed`);
    if (kind === "Function" && parent?.kind === "TableExpression")
      refuseSql("FROM takes only the model's tables and subqueries");
    if (kind === "Function" && !FUNCTIONS.has(name.toLowerCase()))
      refuseSql(`the function ${name} is not allowed`);
    // There a bare name may be that of any table.
    if (kind === "Identifier" && isLaterArgument && /^(not)?in$/i.test(call.name))
      refuseSql("IN takes a list of constants or a SELECT");
    if (kind === "TableIdentifier") {
      if (!/^ *TableIdentifier \w+( \(alias .*\))?$/.test(line)) refuseTable(name, tables);
      names.add(name);
    }
    path.push({ kind, name, children: 0 });
  }
  return names;
}

/** The statement, in which the tables' names stand for this generation's rows. */
export function userSql(request: SqlRequest, tables: readonly TableSchema[], layout: Layout): string {
  const views = tables.map((table) => {
    const shown = Object.entries(table.columns).map(([name, { kind }]) =>
      kind === "hash" ? `toString(_rows.${quote(name)}) AS ${quote(name)}` : quote(name),
    );
    const retained = retainedSql(table, request, "_rows", timeSql);
    return `${quote(table.name)} AS (SELECT ${shown.join(", ")} FROM (${layout.rowsSql(table)}) AS _rows ${retained})`;
  });
  return `${views.length > 0 ? `WITH ${views.join(", ")}` : ""} ${limitedSql(request.sql)}`;
}

export function textResult({ meta = [], data }: ResponseJSON<unknown[]>): TextResult {
  const textOf = (value: unknown): string | null =>
    value === null || typeof value === "string" ? value : JSON.stringify(value);
  const columns = meta.map(({ name, type }) => ({ name, type: answerType(type) }));
  return { columns, rows: data.map((values) => values.map(textOf)) };
}

function answerType(full: string): AnswerType {
  const type = full.replace(/^(LowCardinality\()?(Nullable\()?/, "");
  if (type.startsWith("Decimal")) return { kind: "decimal", scale: Number(/, (\d+)/.exec(type)?.[1]) };
  if (/^U?Int\d/.test(type)) return { kind: "integer" };
  if (type.startsWith("Date")) return { kind: type.startsWith("DateTime") ? "time" : "date" };
  return { kind: type.startsWith("Float") ? "float" : type.startsWith("Bool") ? "flag" : "text" };
}
