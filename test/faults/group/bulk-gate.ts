import { gateway } from "../../e2e/support/gateway.ts";

const REFUSED = {
  index: { status: 429, error: { type: "es_rejected_execution_exception", reason: "the queue is full" } },
};

/**
 * Stands before Elasticsearch, for `using`. When `splitsBulk` says so, it keeps every other item of a bulk request back,
 * and answers for those as a node with a full queue does.
 */
export function openBulkGate(url) {
  const gate = Object.assign(gateway(url), { splitsBulk: () => false });

  async function pass(request, send) {
    const [, body = ""] = /^\S*\/_bulk\S*\n(.*)/s.exec(request) ?? [];
    const items = body.match(/[^\n]+\n[^\n]+\n/g) ?? [];
    if (items.length < 2 || !gate.splitsBulk()) return send();
    const reply = await send(items.filter((_, at) => at % 2 === 0).join(""));
    if (!reply.ok) return reply;
    const stored = (await reply.json()).items;
    const answers = items.map((_, at) => (at % 2 === 0 ? stored[at / 2] : REFUSED));
    return Response.json({ errors: true, items: answers }, { headers: reply.headers });
  }

  gate.pass = (request, send) =>
    pass(request, send).catch(() => new Response("Bad gateway", { status: 502 }));
  return gate;
}
