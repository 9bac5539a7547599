import type { Aggregate, ColumnType, Row, TableSchema, Value } from "../../model/mod.ts";
import { type Condition, columnsOf, type Plan } from "../../query/mod.ts";
import type { SqlDialect } from "./dialect.ts";
import { periodSql, periodStart } from "./periods.ts";

interface Operand {
  readonly sql: string;
  readonly type: ColumnType;
  /** Set if this is the column that places that table's rows in time. */
  readonly timeOf?: TableSchema | undefined;
}

/** A plan as one SELECT, whose columns are its fields and then its totals. */
export function compile(plan: Plan, dialect: SqlDialect): string {
  const { table, fields, totals, zone } = plan;
  const names = [...fields, ...totals].map(({ name }) => name);
  const alias = (name: string): string => `_${names.indexOf(name)}`;
  const stored = (column: string): Operand => ({
    sql: dialect.column(table, column),
    type: table.columns[column] as ColumnType,
    timeOf: column === table.time ? table : undefined,
  });
  const output = (name: string): Operand => ({
    sql: alias(name),
    type: [...fields, ...totals][names.indexOf(name)]?.type as ColumnType,
  });

  const selected = [
    ...fields.map(({ column, grain }) =>
      grain ? periodSql(stored(column).sql, grain, zone, dialect) : stored(column).sql,
    ),
    ...totals.map(({ aggregate, column }) => {
      const sql = column === null ? null : stored(column).sql;
      return plan.grouped ? totalSql(aggregate, sql, dialect) : ownValueSql(aggregate, sql);
    }),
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

function totalSql(aggregate: Aggregate, column: string | null, dialect: SqlDialect): string {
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

  const { sql, type, timeOf } = operandOf(condition.of);
  const indexed = timeOf && dialect.testTime?.(timeOf, condition);
  if (indexed) return indexed;
  if (condition.test === "null") return `${sql} IS NULL`;
  if (condition.test === "inPlan") return `${sql} IN (SELECT _0 FROM (${compile(condition.plan, dialect)}))`;
  if (condition.test === "in")
    return condition.values.length > 0 ? dialect.isAmong(sql, condition.values) : "false";
  if ("text" in condition) return dialect.matches(sql, condition.test, condition.text);

  const value = dialect.parameter(condition.value);
  const comparison = `${sql} ${condition.test} ${value}`;
  if (type.kind !== "id") return comparison;
  const [length, bound] = [`char_length(${sql})`, `char_length(${value})`];
  return `(${length} ${condition.test[0]} ${bound} OR (${length} = ${bound} AND ${comparison}))`;
}
