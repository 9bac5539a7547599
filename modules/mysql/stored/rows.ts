import type { ColumnType, Row } from "../../model/mod.ts";
import {
  ALWAYS,
  and,
  type Condition,
  type Field,
  isNull,
  or,
  type Plan,
  wholeTable,
} from "../../query/mod.ts";
import type { Generation } from "../outlet.ts";
import type { Mirror } from "./mirrors.ts";

const PAGE_ROWS = 20_000;

/** The rows of a mirror that stand for rows of its source now, in pages, under the source table's names. */
export async function* storedRows(
  { table, view, columns }: Mirror,
  key: readonly string[],
  { parts, reader }: Generation,
  signal: AbortSignal,
): AsyncGenerator<Row[]> {
  const fields = [...columns].map(
    ([name, column]): Field => ({ name, column, type: table.columns[column] as ColumnType }),
  );
  const standing =
    view === "history" ? and(isNull("valid_to"), { test: "in", of: "is_deleted", values: [false] }) : ALWAYS;
  const order = key.map((name) => ({ name, descending: false }));
  const plan: Plan = { ...wholeTable(table, parts.zone), fields, order, limit: PAGE_ROWS };
  const past = (last: Row, [name, ...rest] = key): Condition => {
    if (name === undefined) return or();
    const [of, value] = [columns.get(name) ?? name, last[name] ?? null];
    return or({ test: ">", of, value }, and({ test: "in", of, values: [value] }, past(last, rest)));
  };

  for (const span of await spansOf(plan, reader, signal)) {
    for (let last: Row | undefined, isFull = true; isFull; ) {
      const rows = await reader.query(
        { ...plan, where: and(standing, span, last ? past(last) : ALWAYS) },
        signal,
      );
      [last, isFull] = [rows.at(-1), rows.length === PAGE_ROWS];
      yield rows;
    }
  }
}

/** Cuts all time into runs of days of about a page each, so that a page does not cost a search of the whole table. */
async function spansOf(plan: Plan, reader: Generation["reader"], signal: AbortSignal): Promise<Condition[]> {
  const of = plan.table.time;
  if (of === null) return [ALWAYS];
  const days = await reader.query(
    {
      ...plan,
      fields: [{ name: "day", column: of, type: { kind: "time" }, grain: "day" }],
      grouped: true,
      totals: [{ name: "count", aggregate: "count", column: null, type: { kind: "integer" } }],
      order: [{ name: "day", descending: false }],
      limit: null,
    },
    signal,
  );
  const spans = [isNull(of)];
  let [since, rows]: [Condition, number] = [{ test: "not", inner: isNull(of) }, 0];
  for (const { day = null, count } of days) {
    if (day !== null && rows > 0 && rows + Number(count) >= PAGE_ROWS) {
      spans.push(and(since, { test: "<", of, value: day }));
      [since, rows] = [{ test: ">=", of, value: day }, 0];
    }
    rows += Number(count);
  }
  return [...spans, since];
}
