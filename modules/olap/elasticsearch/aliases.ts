// An alias is for people and their tools. It shows the live rows of the generation that last prepared its table.
import type { estypes } from "@elastic/elasticsearch";
import type { Links } from "../../links/mod.ts";
import type { Cluster } from "./cluster.ts";
import { LIVE } from "./fields.ts";
import type { Names } from "./names.ts";

/** Who has each alias, among the sinks of one Freshet. One that has lost it must not add its new indices. */
const HOLDERS = new WeakMap<Links, Map<string, Aliases>>();

export class Aliases {
  readonly #holders: Map<string, Aliases>;

  constructor(
    private readonly cluster: Cluster,
    private readonly names: Names,
    links: Links,
  ) {
    this.#holders = HOLDERS.getOrInsert(links, new Map());
  }

  /** Moves the tables' aliases to these indices of theirs, in one step. */
  async claim(indicesByTable: ReadonlyMap<string, readonly string[]>): Promise<void> {
    const { client } = this.cluster;
    const standing = Object.entries(await client.indices.getAlias({ index: this.names.alias("*") }));
    const actions = [...indicesByTable].flatMap(([table, own]): estypes.IndicesUpdateAliasesAction[] => {
      const alias = this.names.alias(table);
      this.#holders.set(alias, this);
      const shown = new Set(standing.flatMap(([index, { aliases }]) => (alias in aliases ? index : [])));
      return [
        ...Array.from(shown.difference(new Set(own)), (index) => ({ remove: { index, alias } })),
        ...Array.from(new Set(own).difference(shown), (index) => ({ add: { index, alias, filter: LIVE } })),
      ];
    });
    if (actions.length > 0) await client.indices.updateAliases({ actions });
  }

  /** What a new index of this table is created with. */
  of(table: string): Record<string, estypes.IndicesAlias> {
    const alias = this.names.alias(table);
    return this.#holders.get(alias) === this ? { [alias]: { filter: LIVE } } : {};
  }

  release(): void {
    for (const [alias, holder] of this.#holders) if (holder === this) this.#holders.delete(alias);
  }
}
