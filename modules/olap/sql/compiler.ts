import type { ColumnType, Row, Value } from "../../model/mod.ts";
import { type Condition, columnsOf, type Plan, type Total } from "../../query/mod.ts";
import { quote, type SqlDialect } from "./dialect.ts";
import { periodSql, periodStart } from "./periods.ts";

interface Operand {
  readonly sql: string;
  readonly type: ColumnType;
}

/** A plan as one SELECT, whose columns are its fields and then its totals. */
export function compile(plan: Plan, dialect: SqlDialect): string {
  const { table, fields, totals, zone } = plan;
  const names = [...fields, ...totals].map(({ name }) => name);
  const alias = (name: string): string => `_${names.indexOf(name)}`;
  const stored = (column: string): Operand => ({
    sql: quote(column),
    type: table.columns[column] as ColumnType,
  });
  const output = (name: string): Operand => ({
    sql: alias(name),
    type: [...fields, ...totals][names.indexOf(name)]?.type as ColumnType,
  });

  const selected = [
    ...fields.map(({ column, grain }) =>
      grain ? periodSql(quote(column), grain, zone, dialect) : quote(column),
    ),
    ...totals.map((total) => (plan.grouped ? totalSql(total, dialect) : ownValueSql(total))),
  ];
  const rows = [
    `SELECT ${selected.map((sql, at) => `${sql} AS _${at}`).join(", ")}`,
    `FROM ${dialect.relation(table, columnsOf(plan))}`,
    `WHERE ${conditionSql(plan.where, stored, dialect)}`,
    plan.grouped && fields.length > 0 ? `GROUP BY ${fields.map(({ name }) => alias(name)).join(", ")}` : "",
  ];
  const order = plan.order.flatMap(({ name, descending }) =>
    sortKeys(output(name)).map((key) => `${key} ${descending ? "DESC" : "ASC"} NULLS LAST`),
  );
  return [
    `SELECT * FROM (${rows.join(" ")}) WHERE ${conditionSql(plan.having, output, dialect)}`,
    order.length > 0 ? `ORDER BY ${order.join(", ")}` : "",
    plan.limit === null ? "" : `LIMIT ${plan.limit}`,
    plan.offset === 0 ? "" : `OFFSET ${plan.offset}`,
  ].join(" ");
}

export function compileCount(plan: Plan, dialect: SqlDialect): string {
  return `SELECT count(*) FROM (${compile({ ...plan, order: [], limit: null, offset: 0 }, dialect)})`;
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

function totalSql({ aggregate, column }: Total, dialect: SqlDialect): string {
  if (column === null) return "count(*)";
  if (aggregate === "countIf") return `count(CASE WHEN ${quote(column)} THEN 1 END)`;
  if (aggregate === "countDistinct") return dialect.countDistinct(quote(column));
  return aggregate === "sum" ? `coalesce(sum(${quote(column)}), 0)` : `${aggregate}(${quote(column)})`;
}

function ownValueSql({ aggregate, column }: Total): string {
  if (column === null) return "1";
  if (aggregate === "countIf") return `CASE WHEN ${quote(column)} THEN 1 ELSE 0 END`;
  if (aggregate === "countDistinct") return `CASE WHEN ${quote(column)} IS NULL THEN 0 ELSE 1 END`;
  return aggregate === "sum" ? `coalesce(${quote(column)}, 0)` : quote(column);
}

function sortKeys({ sql, type }: Operand): string[] {
  return type.kind === "id" ? [`char_length(${sql})`, sql] : [sql];
}

function conditionSql(
  condition: Condition,
  operandOf: (name: string) => Operand,
  dialect: SqlDialect,
): string {
  const inner = (part: Condition): string => conditionSql(part, operandOf, dialect);
  if (condition.test === "not") return `NOT coalesce(${inner(condition.inner)}, false)`;
  if ("all" in condition) {
    const empty = condition.test === "and" ? "true" : "false";
    return `(${condition.all.map(inner).join(` ${condition.test.toUpperCase()} `) || empty})`;
  }

  const { sql, type } = operandOf(condition.of);
  if (condition.test === "null") return `${sql} IS NULL`;
  if (condition.test === "inPlan") return `${sql} IN (SELECT _0 FROM (${compile(condition.plan, dialect)}))`;
  if (condition.test === "in")
    return condition.values.length > 0 ? dialect.isAmong(sql, condition.values, type) : "false";
  if ("text" in condition) return dialect.matches(sql, condition.test, condition.text);

  const value = dialect.parameter(condition.value);
  const comparison = `${sql} ${condition.test} ${value}`;
  if (type.kind !== "id") return comparison;
  const [length, bound] = [`char_length(${sql})`, `char_length(${value})`];
  return `(${length} ${condition.test[0]} ${bound} OR (${length} = ${bound} AND ${comparison}))`;
}
