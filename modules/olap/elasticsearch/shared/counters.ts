import type { Cluster } from "../cluster.ts";
import { readDocuments, writeDocuments } from "../stamps.ts";

/** Numbers that only rise, whoever writes them and when: each is the version of an empty document. */
export class Counters {
  readonly #seen = new Map<string, number>();
  /** Only these are sure to outlast a crash of the server, which shows a write before it is durable. */
  readonly #written = new Map<string, number>();

  constructor(
    private readonly cluster: Cluster,
    private readonly _index: string,
  ) {}

  /** The highest that the server has had. */
  of(name: string): number {
    return this.#seen.get(name) ?? 0;
  }

  /** Gives false if one is below what this process wrote. */
  async update(names: readonly string[], signal?: AbortSignal): Promise<boolean> {
    const { cluster, _index } = this;
    const least = names.map((name) => this.#written.get(name) ?? 0);
    const documents = names.map((_id) => ({ _index, _id, _source: false }));
    const stored = (await readDocuments(cluster, documents, signal)).map((found) => found?._version ?? 0);
    for (const [at, name] of names.entries()) this.#learn(name, stored[at] as number);
    return stored.every((version, at) => version >= (least[at] as number));
  }

  async raise(counters: ReadonlyMap<string, number>): Promise<void> {
    const { cluster, _index } = this;
    const operations = [...counters].flatMap(([_id, version]) => [
      { index: { _index, _id, version, version_type: "external_gte" } },
      {},
    ]);
    const results = await writeDocuments(cluster, operations);
    for (const [at, [name, version]] of [...counters].entries()) {
      this.#learn(name, version);
      if (!results[at]?.error) this.#written.set(name, version);
    }
  }

  #learn(name: string, version: number): void {
    this.#seen.set(name, Math.max(version, this.of(name)));
  }
}
