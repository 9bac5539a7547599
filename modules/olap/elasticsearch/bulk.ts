import { type Cluster, PartFailed } from "./cluster.ts";
import { lineStart } from "./documents.ts";

/** At most three times as many bytes, unless one document is larger. */
const REQUEST_CHARS_MAX = 2 * 2 ** 20;
const REQUESTS_IN_FLIGHT_MAX = 4;
const CONFLICT = 409;

export interface IndexLines {
  readonly index: string;
  readonly lines: readonly string[];
}

/** Resolves once every line is durable, or a later version of its document is. */
export async function bulk(cluster: Cluster, parts: readonly IndexLines[]): Promise<void> {
  const requests = requestsOf(parts);
  const sender = async (): Promise<void> => {
    for (const items of requests) await send(cluster, items);
  };
  await Promise.all(Array.from({ length: REQUESTS_IN_FLIGHT_MAX }, sender));
}

function* requestsOf(parts: readonly IndexLines[]): Generator<string[]> {
  let items: string[] = [];
  let chars = 0;
  for (const { index, lines } of parts) {
    const start = lineStart(index);
    for (const line of lines) {
      items.push(start + line);
      chars += start.length + line.length;
      if (chars < REQUEST_CHARS_MAX) continue;
      yield items;
      [items, chars] = [[], 0];
    }
  }
  if (items.length > 0) yield items;
}

/** A reply of 200 may hold failed items. Only those are sent again. */
function send(cluster: Cluster, items: readonly string[]): Promise<void> {
  let left = items;
  return cluster.persist(async () => {
    const reply = await cluster.client.transport.request<BulkReply>({
      method: "POST",
      path: "/_bulk",
      querystring: { filter_path: "errors,items.*.status,items.*.error" },
      bulkBody: left.join(""),
    });
    if (reply.errors === false) return;
    const failed = reply.items.map(({ index }) => (index.error && index.status !== CONFLICT ? index : null));
    left = left.filter((_, at) => failed[at]);
    const first = failed.find(Boolean);
    if (first) throw new PartFailed(first.status, first.error);
  });
}

interface BulkReply {
  readonly errors: boolean;
  readonly items: readonly { index: { status: number; error?: { type: string; reason?: string } } }[];
}
