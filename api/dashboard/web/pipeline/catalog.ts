export interface Node {
  /** `kind:name`. */
  readonly id: string;
  readonly kind: "source" | "source_table" | "table" | "cube" | "report";
  readonly name: string;
  readonly layer: string;
}

export interface Edge {
  readonly from: string;
  readonly to: string;
  readonly kind: "rows" | "join" | "lookup" | "query";
}

export interface Lineage {
  readonly nodes: readonly Node[];
  readonly edges: readonly Edge[];
}

export interface CatalogTable {
  readonly name: string;
  readonly layer: string;
  readonly grain: string;
  /** Null for a table that a rebuild has yet to make. */
  readonly rows: number | null;
}

export interface Catalog {
  readonly tables: readonly CatalogTable[];
  readonly lineage: Lineage;
}

export const LAYER_COLORS: Readonly<Record<string, string>> = {
  ods: "slate",
  dim: "amber",
  dwd: "sky",
  dws: "blue",
  ads: "teal",
};

/** A node, all that it is made from, and all that is made from it. */
export function relativesOf({ edges }: Lineage, id: string): Set<string> {
  const along = (near: "from" | "to", far: "from" | "to"): Set<string> => {
    const found = new Set([id]);
    for (const own of found) for (const edge of edges) if (edge[near] === own) found.add(edge[far]);
    return found;
  };
  return new Set([...along("from", "to"), ...along("to", "from")]);
}
