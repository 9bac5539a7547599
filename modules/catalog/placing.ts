import { hasHistory, inputsOf, type Model, type Node, type TableSpec } from "../model/mod.ts";

export const LAYERS = ["ods", "dim", "dwd", "dws", "ads"] as const;
export type Layer = (typeof LAYERS)[number];

/** From a name such as `dwd_trade_order`, or else from what the table is made of and used for. */
export function layerOf(table: TableSpec, model: Model): Layer {
  const named = LAYERS.find((layer) => table.name.startsWith(`${layer}_`));
  if (named) return named;
  const isLookedUp = model.tables.some(({ lookups }) =>
    lookups.some(({ dimension }) => dimension === table.node),
  );
  const isJoined = model.nodes.some(
    (node) => node.kind === "join" && node.mode !== "gather" && node.other === table.node,
  );
  if (isLookedUp || hasHistory(table) || (isJoined && table.time === null)) return "dim";
  return isDetail(table.node.input) ? "dwd" : "dws";
}

/** The middle of `layer_domain_subject`, or else the source that the table's rows come from. */
export function domainOf(table: TableSpec): string {
  const [layer, domain, subject] = table.name.split("_");
  return domain && subject && LAYERS.some((known) => known === layer) ? domain : sourceOf(table.node);
}

/** Its rows are those of one source, with nothing joined or added up. */
function isDetail(node: Node): boolean {
  return (
    ["split", "sourceTable", "filter", "select", "dedup"].includes(node.kind) &&
    inputsOf(node).every(isDetail)
  );
}

function sourceOf(node: Node): string {
  if (node.kind === "split") return node.source.name;
  return node.kind === "sourceTable" ? node.table.source.name : sourceOf(node.input);
}
