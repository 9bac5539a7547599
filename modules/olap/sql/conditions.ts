import type { ColumnType, TableSchema } from "../../model/mod.ts";
import { type Condition, leavesOf, type Plan, spellingOf } from "../../query/mod.ts";
import type { SqlDialect } from "./dialect.ts";

export interface Operand {
  readonly sql: string;
  readonly type: ColumnType;
  /** Set if this is the column that places that table's rows in time. */
  readonly timeOf?: TableSchema | undefined;
  /** It holds the codes of labels, and not their texts. */
  readonly isCoded?: boolean | undefined;
}

export interface Scope {
  readonly dialect: SqlDialect;
  operandOf(name: string): Operand;
  select(plan: Plan): string;
}

export function conditionSql(condition: Condition, scope: Scope): string {
  const { dialect } = scope;
  const inner = (part: Condition): string => conditionSql(part, scope);
  const byCode = codesSql(condition, scope);
  if (byCode) return byCode;
  if (condition.test === "not") return `NOT coalesce(${inner(condition.inner)}, false)`;
  if ("all" in condition) {
    const empty = condition.test === "and" ? "true" : "false";
    return `(${condition.all.map(inner).join(` ${condition.test.toUpperCase()} `) || empty})`;
  }

  const { sql, type, timeOf } = scope.operandOf(condition.of);
  const indexed = timeOf && dialect.testTime?.(timeOf, condition);
  if (indexed) return indexed;
  if (condition.test === "null") return `${sql} IS NULL`;
  if (condition.test === "inPlan") return `${sql} IN (SELECT _0 FROM (${scope.select(condition.plan)}))`;
  if (condition.test === "in")
    return condition.values.length > 0 ? dialect.isAmong(sql, condition.values) : "false";
  if (condition.test === "word") return dialect.finds(sql, wordPattern(condition.text));
  if ("text" in condition) return dialect.matches(sql, condition.test, condition.text);

  const value = dialect.parameter(condition.value);
  const comparison = `${sql} ${condition.test} ${value}`;
  if (type.kind !== "id") return comparison;
  const [length, bound] = [`char_length(${sql})`, `char_length(${value})`];
  return `(${length} ${condition.test[0]} ${bound} OR (${length} = ${bound} AND ${comparison}))`;
}

/** Tests each label once, and the rows by their codes, if the condition is about one coded column alone. */
function codesSql(condition: Condition, scope: Scope): string | undefined {
  const leaves = leavesOf(condition);
  if (leaves.every(({ test }) => test === "null")) return undefined;
  const [name, another] = new Set(leaves.map(({ of }) => of));
  if (name === undefined || another !== undefined || holdsOfNull(condition)) return undefined;
  const { sql, type, isCoded } = scope.operandOf(name);
  if (!isCoded) return undefined;
  const test = conditionSql(condition, { ...scope, operandOf: () => ({ sql: "text", type }) });
  return `${sql} IN (SELECT code FROM ${scope.dialect.labels} WHERE ${test})`;
}

/** Null has no label. */
function holdsOfNull(condition: Condition): boolean {
  if (condition.test === "not") return !holdsOfNull(condition.inner);
  if (!("all" in condition)) return condition.test === "null";
  return condition.test === "and" ? condition.all.every(holdsOfNull) : condition.all.some(holdsOfNull);
}

function wordPattern(word: string): string {
  const { pattern, notAfter, notBefore } = spellingOf(word);
  return `${notAfter && `(?:^|[^${notAfter}])`}${pattern}${notBefore && `(?:[^${notBefore}]|$)`}`;
}
