import { Buffer } from "node:buffer";
import { PartFailed } from "./cluster.ts";
import { type Items, itemsIn } from "./items.ts";
import type { Place } from "./ledger.ts";
import type { Parts } from "./parts.ts";

/** A request ends with the piece that takes it past this. */
const REQUEST_BYTES = 2 * 2 ** 20;
const REQUESTS_IN_FLIGHT_MAX = 8;
const CONFLICT = 409;

export interface Load extends Place {
  readonly items: Items[];
}

interface BulkRequest {
  readonly place: Place;
  readonly body: Buffer;
}

interface BulkReply {
  readonly errors: boolean;
  readonly items: readonly { index: { status: number; error?: { type: string; reason?: string } } }[];
}

/** Resolves once every document is durable, or a later version of it is. */
export async function bulk(parts: Parts, loads: readonly Load[]): Promise<void> {
  const requests = requestsOf(loads);
  const sender = async (): Promise<void> => {
    for (const request of requests) await send(parts, request);
  };
  await Promise.all(Array.from({ length: REQUESTS_IN_FLIGHT_MAX }, sender));
}

function* requestsOf(loads: readonly Load[]): Generator<BulkRequest> {
  for (const { items, ...place } of loads) {
    const pieces: Buffer[] = [];
    let bytes = 0;
    for (const piece of items.flatMap((some) => some.encode())) {
      pieces.push(piece);
      bytes += piece.length;
      if (bytes < REQUEST_BYTES) continue;
      yield { place, body: Buffer.concat(pieces.splice(0)) };
      bytes = 0;
    }
    if (bytes > 0) yield { place, body: Buffer.concat(pieces) };
  }
}

/** A reply of 200 may hold failed items. Only those are sent again. */
function send({ cluster, names, indices }: Parts, { place, body }: BulkRequest): Promise<void> {
  let left = body;
  return indices.persist([place], async () => {
    const reply = await cluster.client.transport.request<BulkReply>({
      method: "POST",
      path: `/${names.index(place.table, place.period)}/_bulk`,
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
