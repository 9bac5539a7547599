// An alias is for people and their tools. It shows the live rows of the generation that last prepared its table.
import type { estypes } from "@elastic/elasticsearch";
import type { Links } from "../../links/mod.ts";
import { type Cluster, isAbout } from "./cluster.ts";
import { LIVE } from "./fields.ts";
import type { Names } from "./names.ts";

/** For each Freshet, the open generations that have claimed each alias. The last has it. */
const CLAIMANTS = new WeakMap<Links, Map<string, Aliases[]>>();

export class Aliases {
  readonly #claimants: Map<string, Aliases[]>;
  readonly #tables = new Set<string>();

  constructor(
    private readonly cluster: Cluster,
    private readonly names: Names,
    links: Links,
  ) {
    this.#claimants = CLAIMANTS.getOrInsert(links, new Map());
  }

  /** Moves the tables' aliases to this generation's indices, in one step. */
  async claim(tables: readonly string[]): Promise<void> {
    const { names } = this;
    const { client } = this.cluster;
    for (const table of tables) {
      this.#tables.add(table);
      this.#claimants.set(names.alias(table), [...this.#rivalsFor(table), this]);
    }
    const standing = Object.entries(await client.indices.getAlias({ index: names.alias("*") }));
    const actions = tables.flatMap((table): estypes.IndicesUpdateAliasesAction[] => {
      const alias = names.alias(table);
      const own = new Set(
        standing.flatMap(([index]) => (names.placeOf(index)?.table === table ? index : [])),
      );
      const shown = new Set(standing.flatMap(([index, { aliases }]) => (alias in aliases ? index : [])));
      return [
        ...Array.from(shown.difference(own), (index) => ({ remove: { index, alias } })),
        ...Array.from(own.difference(shown), (index) => ({ add: { index, alias, filter: LIVE } })),
      ];
    });
    if (actions.length === 0) return;
    await client.indices.updateAliases({ actions }).catch((error: unknown) => {
      // Another process of the group has just done the same.
      if (isAbout(error, /aliases_not_found/)) return this.claim(tables);
      throw error;
    });
  }

  /** What a new index of this table is created with. */
  of(table: string): Record<string, estypes.IndicesAlias> {
    const alias = this.names.alias(table);
    return this.#claimants.get(alias)?.at(-1) === this ? { [alias]: { filter: LIVE } } : {};
  }

  /** Gives each alias to the generation that had it before, if that is still open. */
  async handBack(): Promise<void> {
    for (const table of this.#tables) await this.#rivalsFor(table).at(-1)?.claim([table]);
  }

  release(): void {
    for (const table of this.#tables) this.#claimants.set(this.names.alias(table), this.#rivalsFor(table));
  }

  #rivalsFor(table: string): Aliases[] {
    return this.#claimants.get(this.names.alias(table))?.filter((claimant) => claimant !== this) ?? [];
  }
}
