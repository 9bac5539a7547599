import { fullNameOf, inputsOf, type Node, type Picks } from "./node.ts";
import type { TableSpec } from "./table.ts";

/**
 * What must have been received for these columns of a table to mean anything: event sources by
 * name, and source tables as `source/table`.
 */
export function originsOf(table: TableSpec, columns: readonly string[]): string[] {
  const ofColumn = (column: string): string[] => {
    const lookup = table.lookups.find(({ take }) => column in take);
    return lookup ? [...ofColumn(lookup.on), ...ofRows(lookup.dimension)] : ofNodeColumn(table.node, column);
  };
  return [...new Set([...ofRows(table.node), ...columns.flatMap(ofColumn)])];
}

/** What must have been received for a step to have any rows. */
function ofRows(node: Node): string[] {
  if (node.kind === "split") return [node.source.name];
  if (node.kind === "sourceTable") return [fullNameOf(node.table)];
  return (node.kind === "join" && node.mode !== "inner" ? [node.input] : inputsOf(node)).flatMap(ofRows);
}

function ofNodeColumn(node: Node, column: string): string[] {
  const ofPick = (picks: Picks, from: Node): string[] => {
    const picked = picks[column];
    return typeof picked === "string" ? ofNodeColumn(from, picked) : [];
  };
  if (node.kind === "split" || node.kind === "sourceTable") return [];
  if (node.kind === "select") return ofPick(node.picks, node.input);
  const own = ofNodeColumn(node.input, column);
  if (node.kind !== "join" || !(column in node.take)) return own;
  return [...own, ...ofRows(node.other), ...ofPick(node.take, node.other)];
}
