import { z } from "zod";
import { fullNameOf, type Model, type Node, type TableSpec } from "../model/mod.ts";
import { LAYERS, type Layer, layerOf } from "./placing.ts";

export const LINEAGE = z.object({
  nodes: z.array(
    z.object({
      id: z.string(),
      kind: z.enum(["source", "source_table", "table", "cube", "report"]),
      name: z.string(),
      layer: z.enum(LAYERS),
    }),
  ),
  edges: z.array(
    z.object({ from: z.string(), to: z.string(), kind: z.enum(["rows", "join", "lookup", "query"]) }),
  ),
});

type Lineage = z.infer<typeof LINEAGE>;
type Vertex = Lineage["nodes"][number];
type Edge = Lineage["edges"][number];
type Feed = Omit<Edge, "to">;

/** `cubesOfReports` has the cubes that each report asks, by its path. */
export function lineageOf(
  models: readonly Model[],
  cubesOfReports: ReadonlyMap<string, readonly string[]>,
): Lineage {
  const nodes = new Map<string, Vertex>();
  const edges = new Map<string, Edge>();
  const add = (kind: Vertex["kind"], name: string, layer: Layer, feeds: readonly Feed[]): void => {
    const id = `${kind}:${name}`;
    nodes.set(id, { id, kind, name, layer });
    for (const { from, kind } of feeds) edges.getOrInsert(`${from} ${id}`, { from, to: id, kind });
  };
  for (const model of models) {
    for (const { name } of model.sources) add("source", name, "ods", []);
    for (const table of model.sourceTables)
      add("source_table", fullNameOf(table), "ods", [{ from: `source:${table.source.name}`, kind: "rows" }]);
    for (const table of model.tables) add("table", table.name, layerOf(table, model), feedsOf(table, model));
    for (const { name, table, bridges } of model.cubes) {
      const read = [table, ...Object.values(bridges).map((bridge) => bridge.table)];
      add(
        "cube",
        name,
        "ads",
        read.map(({ name }) => ({ from: `table:${name}`, kind: "query" })),
      );
    }
  }
  for (const [path, cubes] of cubesOfReports)
    add(
      "report",
      path,
      "ads",
      cubes.map((cube) => ({ from: `cube:${cube}`, kind: "query" })),
    );
  return { nodes: [...nodes.values()], edges: [...edges.values()] };
}

/** The nearest sources and stored tables. A table that the model only builds on is seen through. */
export function feedsOf(table: TableSpec, model: Model): Feed[] {
  const nearest = (node: Node, kind: Edge["kind"]): Feed[] => {
    if (node.kind === "split") return [{ from: `source:${node.source.name}`, kind }];
    if (node.kind === "sourceTable") return [{ from: `source_table:${fullNameOf(node.table)}`, kind }];
    if (node.kind === "table" && model.tables.some((stored) => stored.node === node))
      return [{ from: `table:${node.name}`, kind }];
    const joined = node.kind === "join" ? nearest(node.other, kind === "rows" ? "join" : kind) : [];
    return [...nearest(node.input, kind), ...joined];
  };
  return [
    ...nearest(table.node.input, "rows"),
    ...table.lookups.flatMap(({ dimension }) => nearest(dimension, "lookup")),
  ];
}
