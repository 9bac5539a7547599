// A server creates a missing index without a word, and a restored one looks like any other. So each index
// holds one document that says how far it has come, and is only ever written on top of the last known one.
import type { estypes } from "@elastic/elasticsearch";
import { type Cluster, PartFailed } from "./cluster.ts";
import { DELETED } from "./fields.ts";

const STAMP_ID = "_stamp";

export interface Stamp {
  readonly _batch: number;
  /** JSON that goes with it. */
  readonly _note?: string;
}

/** Reads and writes stamps, which need no refresh to be seen. */
export class Stamps {
  /** What must still be there for the next write to succeed. */
  readonly #last = new Map<string, { if_seq_no?: number; if_primary_term?: number }>();

  constructor(private readonly cluster: Cluster) {}

  /** Null where the stamp or its whole index is gone. */
  async read(indices: readonly string[], signal?: AbortSignal, withNotes = false): Promise<(Stamp | null)[]> {
    return (await this.#get(indices, withNotes || ["_batch"], signal)).map((found) => found?._source ?? null);
  }

  /** Reads the stamps that the next writes will replace. */
  async takeOver(indices: readonly string[]): Promise<(Stamp | null)[]> {
    return (await this.#get(indices, true)).map((found) => {
      if (found)
        this.#last.set(found._index, { if_seq_no: found._seq_no, if_primary_term: found._primary_term });
      return found?._source ?? null;
    });
  }

  /** Gives the indices that were left alone, as their stamp is not the last one known. */
  async write(indices: readonly string[], stamp: Stamp): Promise<string[]> {
    if (indices.length === 0) return [];
    const operations = indices.flatMap((_index) => {
      const last = this.#last.get(_index);
      const action = { [last ? "index" : "create"]: { _index, _id: STAMP_ID, ...last } };
      return [action, { [DELETED]: true, ...stamp }];
    });
    const results = await writeDocuments(this.cluster, operations);
    for (const { _index, _seq_no, _primary_term, error } of results)
      if (!error) this.#last.set(_index, { if_seq_no: _seq_no, if_primary_term: _primary_term });
    return indices.filter((_, at) => results[at]?.error);
  }

  #get(
    indices: readonly string[],
    _source: true | string[],
    signal?: AbortSignal,
  ): Promise<(estypes.GetGetResult<Stamp> | null)[]> {
    return readDocuments(
      this.cluster,
      indices.map((_index) => ({ _index, _id: STAMP_ID, _source })),
      signal,
    );
  }
}

/** Null where a document or its whole index is gone. */
export async function readDocuments<Source>(
  { client }: Cluster,
  docs: estypes.MgetOperation[],
  signal?: AbortSignal,
): Promise<(estypes.GetGetResult<Source> | null)[]> {
  if (docs.length === 0) return [];
  // Always from the same copy, as another may still be behind it on a write that is under way.
  return (await client.mget<Source>({ docs, preference: "freshet" }, { signal })).docs.map((doc) => {
    if (!("error" in doc)) return doc.found ? doc : null;
    if (doc.error.type === "index_not_found_exception") return null;
    throw new PartFailed(503, doc.error);
  });
}

/** An item is left with an error only if it met another version, or no index. */
export async function writeDocuments(
  { client }: Cluster,
  operations: object[],
): Promise<estypes.BulkResponseItem[]> {
  const { items } = await client.bulk({ operations });
  const results = items.map(({ index, create }) => (index ?? create) as estypes.BulkResponseItem);
  const failed = results.find(({ error, status }) => error && status !== 409 && status !== 404);
  if (failed) throw new PartFailed(failed.status, failed.error);
  return results;
}
