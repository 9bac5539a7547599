import type { Calendar, Node, Row, SourceTableNode, SourceTableSpec, TableSpec } from "../../model/mod.ts";

type Filter = (row: Partial<Row>, calendar: Calendar) => boolean;

/** A stored table with a row for each row of a source table that passes its filters. */
export interface Mirror {
  readonly table: TableSpec;
  readonly view: SourceTableNode["view"];
  /** For each column of the source table that it holds unchanged, its own name for it. */
  readonly columns: ReadonlyMap<string, string>;
  /** Each takes a row of the source table. */
  readonly filters: readonly Filter[];
}

interface Trace {
  readonly root: SourceTableNode;
  /** The source table's column that each column began as. */
  readonly origins: ReadonlyMap<string, string>;
  readonly filters: readonly Filter[];
}

export function mirrorsOf(source: SourceTableSpec, tables: readonly TableSpec[]): Mirror[] {
  return tables.flatMap((table) => {
    const traced = trace(table.node);
    if (traced?.root.table !== source) return [];
    const columns = new Map([...traced.origins].map(([own, origin]) => [origin, own]));
    return { table, view: traced.root.view, columns, filters: traced.filters };
  });
}

/** Where the table's time is among a mirror's columns, or -1. */
export const timeIndexOf = ({ table, columns }: Mirror): number =>
  [...columns.values()].indexOf(table.time ?? "");

/** Follows back to a source table the steps whose rows can be told from that table alone. */
function trace(node: Node): Trace | null {
  const names = Object.keys(node.columns);
  if (node.kind === "sourceTable") {
    const own = names.filter((name) => name in node.table.columns);
    return { root: node, origins: new Map(own.map((name) => [name, name])), filters: [] };
  }
  if (node.kind === "filter") {
    const input = trace(node.input);
    if (!input || !names.every((name) => input.origins.has(name))) return null;
    const filter: Filter = (row, calendar) =>
      node.test(
        Object.fromEntries([...input.origins].map(([name, origin]) => [name, row[origin] ?? null])),
        calendar,
      );
    return { ...input, filters: [...input.filters, filter] };
  }
  const keepsRows =
    node.kind === "table" || node.kind === "select" || (node.kind === "join" && node.mode !== "inner");
  const input = keepsRows ? trace(node.input) : null;
  if (!input) return null;
  const origins = names.flatMap((name) => {
    const from = node.kind === "select" ? node.picks[name] : name;
    const isReplaced = node.kind === "join" && name in node.take;
    const origin = typeof from === "string" && !isReplaced && input.origins.get(from);
    return origin ? [[name, origin] as const] : [];
  });
  return { ...input, origins: new Map(origins) };
}
