import type { Aggregate, ColumnType, Row, Value } from "../../model/mod.ts";
import {
  and,
  type Condition,
  columnsOf,
  conjunctsOf,
  type Ordering,
  type Pairing,
  type Plan,
  spanWhere,
} from "../../query/mod.ts";
import { conditionSql, type Operand } from "./conditions.ts";
import type { Shortcut, SqlDialect } from "./dialect.ts";
import { labelTexts } from "./label-texts.ts";
import { periodSql, periodStart } from "./periods.ts";

/** Up to this many rows are chosen before they get their texts, and so are sorted twice. */
const PAGE_ROWS_MAX = 10_000;

/**
 * A plan as one SELECT, whose columns are its fields and then its totals. Codes become texts as late as they can,
 * or not at all at the places in `leftCoded`.
 */
export function compile(plan: Plan, dialect: SqlDialect, leftCoded: readonly number[] = []): string {
  const { table, fields, totals, zone } = plan;
  const outputs = [...fields, ...totals];
  const stored = (column: string): Operand => ({
    sql: dialect.column(table, column),
    type: table.columns[column] as ColumnType,
    timeOf: column === table.time ? table : undefined,
    isCoded: dialect.labels !== undefined && table.columns[column]?.repeats,
  });
  const output = (name: string): Operand => {
    const at = outputs.findIndex((own) => own.name === name);
    return { sql: `_${at}`, type: outputs[at]?.type as ColumnType };
  };
  const test = (condition: Condition, operandOf: typeof stored): string =>
    conditionSql(condition, { dialect, operandOf, select: (inner) => compile(inner, dialect) });

  const keyed = fields.map(({ column, grain }) =>
    grain
      ? periodSql(stored(column).sql, grain, zone, spanWhere(plan.where, column), dialect)
      : stored(column).sql,
  );
  const select = (figures: readonly string[], relation: string, where: Condition): string =>
    `SELECT ${numbered([...keyed, ...figures])} FROM ${relation} WHERE ${test(where, stored)}`;
  const groupBy =
    plan.grouped && fields.length > 0 ? `GROUP BY ${fields.map((_, at) => `_${at}`).join(", ")}` : "";
  const fromRows = (relation: string, where: Condition): string => {
    const figures = totals.map(({ aggregate, column }) => {
      const sql = column === null ? null : stored(column).sql;
      return plan.grouped ? totalSql(aggregate, sql, dialect) : ownValueSql(aggregate, sql);
    });
    return `${select(figures, relation, where)} ${groupBy}`;
  };
  const fromRollup = ({ relation, where, totals: parts, rest }: Shortcut): string => {
    if (!parts?.length) {
      // Filtered as one, so that a query within the filter runs once.
      const columns = columnsOf({ ...plan, where }).map((column) => stored(column).sql);
      const others = rest && `SELECT ${columns} FROM ${dialect.relation(table)} WHERE ${test(rest, stored)}`;
      return fromRows(others ? `(SELECT ${columns} FROM ${relation} UNION ALL ${others})` : relation, where);
    }
    const sides = [select(parts, relation, where)];
    if (rest) sides.push(fromRows(dialect.relation(table), and(where, rest)));
    const merged = totals.map(({ aggregate }, at) =>
      totalSql(/min|max/.test(aggregate) ? aggregate : "sum", `_${fields.length + at}`, dialect),
    );
    const keys = fields.map((_, at) => `_${at}`);
    return `SELECT ${numbered([...keys, ...merged])} FROM (${sides.join(" UNION ALL ")}) ${groupBy}`;
  };
  const shortcut = dialect.shortcut?.(plan);
  const groups = shortcut ? fromRollup(shortcut) : fromRows(dialect.relation(table), plan.where);
  const having = conjunctsOf(plan.having).length > 0 ? `WHERE ${test(plan.having, output)}` : "";
  const rows = `SELECT * FROM (${groups}) ${having}`;

  const order = decisiveOrder(plan);
  const keys = order.flatMap(({ name, descending }) =>
    sortKeys(output(name)).map((key) => `${key} ${descending ? "DESC" : "ASC"} NULLS LAST`),
  );
  const sorted = keys.length > 0 ? `ORDER BY ${keys.join(", ")}` : "";
  const cut = `${plan.limit === null ? "" : `LIMIT ${plan.limit}`} ${plan.offset === 0 ? "" : `OFFSET ${plan.offset}`}`;
  const coded = fields.flatMap(({ name, column }, at) =>
    stored(column).isCoded && !leftCoded.includes(at) ? output(name).sql : [],
  );
  if (coded.length === 0) return `${rows} ${sorted} ${cut}`;
  return order.some(({ name }) => coded.includes(output(name).sql)) ||
    (plan.limit ?? Infinity) > PAGE_ROWS_MAX
    ? `${withTexts(rows, coded, dialect)} ${sorted} ${cut}`
    : `${withTexts(`${rows} ${sorted} ${cut}`, coded, dialect)} ${sorted}`;
}

/** The places of the labels that the rows are not sorted by, whose texts the statement can do without. */
export function unsortedLabels(plan: Plan): number[] {
  const sorted = decisiveOrder(plan).map(({ name }) => name);
  return plan.fields.flatMap(({ name, column }, at) =>
    plan.table.columns[column]?.repeats && !sorted.includes(name) ? at : [],
  );
}

export function compileCount(plan: Plan, dialect: SqlDialect): string {
  const all = { ...plan, order: [], limit: null, offset: 0 };
  return `SELECT count(*) FROM (${compile(all, dialect, unsortedLabels(all))})`;
}

export function compileUnmatched({ own, other, tolerance, limit }: Pairing, dialect: SqlDialect): string {
  const side = (plan: Plan, sign: number): string => {
    const figure = plan.totals.map((_, at) => `_${at + 1}`).join(" - ");
    return `SELECT _0 AS _key, ${sign} AS _side, ${figure} AS _figure FROM (${compile(plan, dialect)})`;
  };
  const differs = tolerance === null ? "min(_side) = 1" : `abs(sum(_side * _figure)) > ${tolerance}`;
  return [
    `SELECT _key FROM (${side(own, 1)} UNION ALL ${side(other, -1)})`,
    `GROUP BY _key HAVING max(_side) = 1 AND ${differs}`,
    `ORDER BY ${sortKeys({ sql: "_key", type: own.fields[0]?.type as ColumnType })} LIMIT ${limit}`,
  ].join(" ");
}

/** Turns the values of a compiled plan's row, with any integer as a bigint or a number, into that row. */
export function rowReader({ fields, totals, zone }: Plan): (values: readonly unknown[]) => Row {
  const columns = [...fields, ...totals.map((total) => ({ ...total, grain: undefined }))];
  return (values) => {
    const row: Row = {};
    columns.forEach(({ name, type, grain }, at) => {
      let value = values[at] as Value;
      if (typeof value === "bigint" && type.kind !== "hash" && Number.isSafeInteger(Number(value)))
        value = Number(value);
      row[name] = grain && value !== null ? periodStart(Number(value), grain, zone) : value;
    });
    return row;
  };
}

const numbered = (selected: readonly string[]): string =>
  selected.map((sql, at) => `${sql} AS _${at}`).join(", ");

export function totalSql(aggregate: Aggregate, column: string | null, dialect: SqlDialect): string {
  if (column === null || aggregate === "count") return "count(*)";
  if (aggregate === "countIf") return `count(CASE WHEN ${column} THEN 1 END)`;
  const total = dialect.total(aggregate, column);
  return aggregate === "sum" ? `coalesce(${total}, 0)` : total;
}

function ownValueSql(aggregate: Aggregate, column: string | null): string {
  if (column === null) return "1";
  if (aggregate === "countIf") return `CASE WHEN ${column} THEN 1 ELSE 0 END`;
  if (aggregate === "countDistinct") return `CASE WHEN ${column} IS NULL THEN 0 ELSE 1 END`;
  return aggregate === "sum" ? `coalesce(${column}, 0)` : column;
}

function sortKeys({ sql, type }: Operand): string[] {
  return type.kind === "id" ? [`char_length(${sql})`, sql] : [sql];
}

/** Once detail rows are in the order of their key, no tie is left to break. Nor is there one in a grand total. */
function decisiveOrder({ order, grouped, fields, table }: Plan): readonly Ordering[] {
  if (grouped && fields.length === 0) return [];
  const columns = order.map(
    ({ name }) => fields.find((field) => field.name === name && !field.grain)?.column,
  );
  const places = table.key.map((column) => columns.indexOf(column));
  return grouped || places.includes(-1) ? order : order.slice(0, Math.max(...places) + 1);
}

function withTexts(rows: string, coded: readonly string[], { labels }: SqlDialect): string {
  const { joins, textOf } = labelTexts(
    coded.map((alias) => `t.${alias}`),
    labels,
  );
  const texts = coded.map((alias) => `${textOf(`t.${alias}`)} AS ${alias}`);
  return `SELECT * FROM (SELECT t.* REPLACE (${texts.join(", ")}) FROM (${rows}) t ${joins})`;
}
