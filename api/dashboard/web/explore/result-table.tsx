import type { VNode } from "preact";
import type { Meta, Row } from "../client/shapes.ts";
import { type Column, Table } from "../parts/table.tsx";
import { fieldOf } from "../text/model.ts";
import { keysOf, type Query } from "./query.ts";

interface ResultTableProps {
  readonly meta: Meta;
  readonly query: Query;
  readonly rows: readonly Row[];
  readonly extra?: readonly Column<Row>[];
  ask?(query: Query): void;
}

export function ResultTable({ meta, query, rows, extra = [], ask }: ResultTableProps): VNode {
  const { order = {}, measures = [], ungrouped } = query;
  const [sortedBy, direction] = (Array.isArray(order) ? order : Object.entries(order))[0] ?? [];
  const keys = keysOf(query);
  // Detail rows have many columns, and their amounts should not be out of sight.
  const names = ungrouped ? keys.toSpliced(1, 0, ...measures) : [...keys, ...measures];
  const columns = names.map((name): Column<Row> => {
    const { title, type, format } = fieldOf(meta, name);
    const sorted = name === sortedBy ? (direction === "asc" ? "ascending" : "descending") : undefined;
    return {
      title,
      sorted,
      numeric: type === "number",
      cell: (row) => format(row[name]),
      onSort: ask && (() => ask({ ...query, order: { [name]: sorted === "descending" ? "asc" : "desc" } })),
    };
  });
  return <Table columns={[...columns, ...extra]} rows={rows} pageSize={ungrouped ? 20 : 12} />;
}
