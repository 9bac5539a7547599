import type { estypes } from "@elastic/elasticsearch";
import type { TableSchema } from "../../model/mod.ts";
import type { Aliases } from "./aliases.ts";
import { type Cluster, isAbout, PartFailed } from "./cluster.ts";
import { mappingsOf } from "./fields.ts";
import type { Ledger, Place } from "./ledger.ts";
import { inShortLists, type Names } from "./names.ts";

/** Above the templates that come with a server, of which only the highest would apply. */
const TEMPLATE_PRIORITY = 500;

const SETTINGS: estypes.IndicesIndexSettings = {
  number_of_shards: 1,
  // A replica that a single node can never place would still count against its limit of shards.
  auto_expand_replicas: "0-1",
  // Each write refreshes what it touched.
  refresh_interval: -1,
  translog: { durability: "request" },
  max_terms_count: 2 ** 31 - 1,
  mapping: { total_fields: { limit: 10_000 } },
};

/** Creates, refreshes and removes a generation's indices. */
export class Indices {
  readonly #tables = new Map<string, TableSchema>();

  constructor(
    private readonly cluster: Cluster,
    private readonly names: Names,
    private readonly ledger: Ledger,
    private readonly aliases: Aliases,
  ) {}

  schemaOf(table: string): TableSchema {
    const schema = this.#tables.get(table);
    if (!schema) throw new Error(`${table} was not prepared`);
    return schema;
  }

  async prepare(tables: readonly TableSchema[], hidden: boolean): Promise<void> {
    const { names } = this;
    for (const table of tables) this.#tables.set(table.name, table);
    const { index_templates: templates = [] } = await this.cluster.client.indices.getIndexTemplate(
      { name: names.template("*") },
      { ignore: [404] },
    );
    const missing = tables.filter(({ name }) => !templates.some((its) => its.name === names.template(name)));
    await Promise.all(missing.map((table) => this.#putTemplate(table)));
    if (!hidden) await this.aliases.claim(tables.map(({ name }) => name));
  }

  createLedger(): Promise<void> {
    return this.#create({ index: this.names.ledger, settings: SETTINGS, mappings: { dynamic: false } });
  }

  async create(places: readonly Place[]): Promise<void> {
    const creations = Array.from(
      Map.groupBy(places, ({ table }) => table),
      async ([table, own]) => {
        // Without its template, an index would guess its types.
        await this.cluster.persist(() => this.#putTemplate(this.schemaOf(table)));
        const create = ({ period }: Place): Promise<void> =>
          this.#create({ index: this.names.index(table, period), aliases: this.aliases.of(table) });
        await Promise.all(own.map((place) => this.cluster.persist(() => create(place))));
      },
    );
    await Promise.all(creations);
  }

  /** What the cluster has, whatever the ledger says. */
  async found(): Promise<Place[]> {
    const found = await this.cluster.client.indices.getAlias({ index: this.names.indices });
    return Object.keys(found).flatMap((index) => this.names.placeOf(index) ?? []);
  }

  delete(isDue: (place: Place) => boolean): Promise<void> {
    return this.cluster.persist(async () => {
      for (const index of inShortLists(this.names.of((await this.found()).filter(isDue))))
        await this.cluster.client.indices.delete({ index, ignore_unavailable: true });
    });
  }

  /** The ledger goes first, so that a crash leaves only indices that nothing counts on. */
  async drop(): Promise<void> {
    const { indices } = this.cluster.client;
    await this.cluster.persist(() => indices.delete({ index: this.names.ledger, ignore_unavailable: true }));
    await this.cluster.persist(() => this.aliases.handBack());
    await this.delete(() => true);
    await this.cluster.persist(() =>
      indices.deleteIndexTemplate({ name: this.names.template("*") }, { ignore: [404] }),
    );
  }

  /** For work that is safe to repeat, on those of these indices that have not expired. It does not wait for ever for one that is gone. */
  persist(places: readonly Place[], work: (standing: Place[]) => Promise<unknown>): Promise<void> {
    const { cluster, ledger } = this;
    const attempt = async (): Promise<void> => {
      const standing = places.filter((place) => !ledger.hasExpired(place));
      if (standing.length === 0) return;
      await work(standing).catch(async (error: unknown) => {
        if (isAbout(error, /index_not_found/)) await ledger.check(standing);
        if (!standing.some((place) => ledger.hasExpired(place))) throw error;
        await attempt();
      });
    };
    return cluster.persist(attempt);
  }

  refresh(places: readonly Place[]): Promise<void> {
    const refresh = async (index: string[]): Promise<void> => {
      const [failure] = (await this.cluster.client.indices.refresh({ index }))._shards?.failures ?? [];
      if (failure) throw new PartFailed(503, failure.reason);
    };
    return this.persist(places, (standing) =>
      Promise.all(inShortLists(this.names.of(standing)).map(refresh)),
    );
  }

  async #putTemplate(table: TableSchema): Promise<void> {
    await this.cluster.client.indices.putIndexTemplate({
      name: this.names.template(table.name),
      index_patterns: [this.names.index(table.name, "*")],
      priority: TEMPLATE_PRIORITY,
      template: { settings: SETTINGS, mappings: mappingsOf(table) },
    });
  }

  async #create(request: estypes.IndicesCreateRequest): Promise<void> {
    await this.cluster.client.indices.create(request).catch((error: unknown) => {
      if (!isAbout(error, /resource_already_exists/)) throw error;
    });
  }
}
