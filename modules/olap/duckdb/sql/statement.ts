import type { ColumnType, TableSchema } from "../../../model/mod.ts";
import { decimalText } from "../../../query/mod.ts";
import { quote } from "../../sql/dialect.ts";
import { labelTexts } from "../../sql/label-texts.ts";
import { limitedSql, retainedSql, type SqlRequest } from "../../sql/user-sql.ts";
import { DuckDbDialect } from "../dialect.ts";
import type { Statement } from "../protocol.ts";
import type { Inspection } from "./inspection.ts";

/** A user's SELECT, in which the tables' names stand for their rows in natural types. */
export function userStatement(request: SqlRequest, inspection: Inspection): Statement {
  const dialect = new DuckDbDialect();
  const define = (table: TableSchema): string => {
    // Each label costs a lookup, so one that cannot be used is left out.
    const columns = Object.entries(table.columns).filter(
      ([name, { repeats }]) => !repeats || table.key.includes(name) || inspection.mayUse(table, name),
    );
    const stored = (name: string): string => `t.${quote(name)}`;
    const codes = columns.flatMap(([name, { repeats }]) => (repeats ? stored(name) : []));
    const { joins, textOf } = labelTexts(codes, dialect.labels);
    const selected = columns.map(
      ([name, type]) =>
        `${type.repeats ? textOf(stored(name)) : naturalSql(stored(name), type)} AS ${quote(name)}`,
    );
    const rows = `SELECT ${selected.join(", ")} FROM ${dialect.relation(table)} t ${joins}`;
    return `${quote(table.name)} AS NOT MATERIALIZED (${rows} ${retainedSql(table, request, "t")})`;
  };
  const views = Array.from(inspection.read, define);
  return dialect.statement(
    `FROM (${views.length > 0 ? `WITH ${views.join(", ")}` : ""} ${limitedSql(request.sql)})`,
  );
}

function naturalSql(column: string, { kind, scale = 0 }: ColumnType): string {
  if (kind === "time") return `make_timestamptz(${column} * 1000)`;
  if (kind === "date") return `DATE '1970-01-01' + ${column}`;
  if (kind === "decimal")
    return `(${column}::DECIMAL(16, 0) * ${decimalText(1, scale)})::DECIMAL(18, ${scale})`;
  return kind === "hash" ? `${column}::VARCHAR` : column;
}
