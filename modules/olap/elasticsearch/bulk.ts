import { Buffer } from "node:buffer";
import { type Cluster, PartFailed } from "./cluster.ts";
import { type Items, itemsIn } from "./items.ts";

/** A request ends with the piece that takes it past this. */
const REQUEST_BYTES = 2 * 2 ** 20;
const REQUESTS_IN_FLIGHT_MAX = 8;
const CONFLICT = 409;

export interface IndexItems {
  readonly index: string;
  readonly items: readonly Items[];
}

interface BulkRequest {
  readonly index: string;
  readonly body: Buffer;
}

interface BulkReply {
  readonly errors: boolean;
  readonly items: readonly { index: { status: number; error?: { type: string; reason?: string } } }[];
}

/** Resolves once every document is durable, or a later version of it is. */
export async function bulk(cluster: Cluster, loads: readonly IndexItems[]): Promise<void> {
  const requests = requestsOf(loads);
  const sender = async (): Promise<void> => {
    for (const request of requests) await send(cluster, request);
  };
  await Promise.all(Array.from({ length: REQUESTS_IN_FLIGHT_MAX }, sender));
}

function* requestsOf(loads: readonly IndexItems[]): Generator<BulkRequest> {
  for (const { index, items } of loads) {
    const pieces: Buffer[] = [];
    let bytes = 0;
    for (const piece of items.flatMap((some) => some.encode())) {
      pieces.push(piece);
      bytes += piece.length;
      if (bytes < REQUEST_BYTES) continue;
      yield { index, body: Buffer.concat(pieces.splice(0)) };
      bytes = 0;
    }
    if (bytes > 0) yield { index, body: Buffer.concat(pieces) };
  }
}

/** A reply of 200 may hold failed items. Only those are sent again. */
function send(cluster: Cluster, { index, body }: BulkRequest): Promise<void> {
  let left = body;
  return cluster.persist(async () => {
    const reply = await cluster.client.transport.request<BulkReply>({
      method: "POST",
      path: `/${index}/_bulk`,
      querystring: { filter_path: "errors,items.*.status,items.*.error" },
      bulkBody: left,
    });
    if (reply.errors === false) return;
    const failed = reply.items.map(({ index }) => (index.error && index.status !== CONFLICT ? index : null));
    left = Buffer.concat([...itemsIn(left)].filter((_, at) => failed[at]));
    const first = failed.find(Boolean);
    if (first) throw new PartFailed(first.status, first.error);
  });
}
