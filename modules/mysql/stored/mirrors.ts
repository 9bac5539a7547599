import type { Node, SourceTableNode, SourceTableSpec, TableSpec } from "../../model/mod.ts";

/** A stored table with a row for each row of a source table. */
export interface Mirror {
  readonly table: TableSpec;
  readonly view: SourceTableNode["view"];
  /** For each column of the source table that it holds unchanged, its own name for it. */
  readonly columns: ReadonlyMap<string, string>;
}

export function mirrorsOf(source: SourceTableSpec, tables: readonly TableSpec[]): Mirror[] {
  return tables.flatMap((table) => {
    const traced = trace(table.node);
    if (traced?.root.table !== source) return [];
    const held = [...traced.origins].filter(([, origin]) => origin in source.columns);
    return { table, view: traced.root.view, columns: new Map(held.map(([own, origin]) => [origin, own])) };
  });
}

/** Follows the steps that keep every row back to a source table, and gives the column that each column began as. */
function trace(node: Node): { root: SourceTableNode; origins: Map<string, string> } | null {
  const names = Object.keys(node.columns);
  if (node.kind === "sourceTable") return { root: node, origins: new Map(names.map((name) => [name, name])) };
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
  return { root: input.root, origins: new Map(origins) };
}
