import { Zone } from "../../../modules/calendar/mod.ts";
import { Links } from "../../../modules/links/mod.ts";
import { ElasticsearchSink } from "../../../modules/olap/elasticsearch/sink.ts";
import { freshNamespace } from "./services.ts";

export const FLAVORS = ["elasticsearch", "opensearch"];

/** A namespace in a cluster, and a way to look at it without Freshet. `await using` removes what is in it. */
export function namespaceIn(url, namespace = freshNamespace()) {
  const call = async (method, path, body) => {
    const headers = { "content-type": "application/json" };
    const response = await fetch(`${url}/${path}`, { method, headers, body: body && JSON.stringify(body) });
    const reply = await response.json();
    if (!response.ok && response.status !== 404) throw new Error(JSON.stringify(reply.error));
    return reply;
  };
  const indices = async (pattern = "*") =>
    Object.keys(await call("GET", `${namespace}.${pattern}/_alias?expand_wildcards=all`)).sort();
  const opened = [];
  return {
    namespace,
    call,
    indices,
    async copy(from, to) {
      await call("PUT", `${from}/_settings`, { "index.blocks.write": true });
      await call("POST", `${from}/_clone/${to}`, { settings: { "index.blocks.write": null } });
      await call("PUT", `${from}/_settings`, { "index.blocks.write": null });
    },
    settings: { FRESHET_SINK: "elasticsearch", FRESHET_SINK_URL: url, FRESHET_NAMESPACE: namespace },
    async open(tables, options) {
      const usual = { url, namespace, generation: "g1", zone: new Zone("UTC"), links: new Links() };
      const sink = await ElasticsearchSink.open({ ...usual, period: "month", ...options });
      opened.push(sink);
      await sink.prepare(tables);
      return sink;
    },
    async [Symbol.asyncDispose]() {
      for (const sink of opened) await sink.close();
      const left = await indices();
      while (left.length > 0) await call("DELETE", left.splice(0, 40).join());
      await call("DELETE", `_index_template/${namespace}.*`);
    },
  };
}

/** Waits until this is true, for as long as the test may run. */
export async function eventually(isTrue) {
  while (!(await isTrue())) await Bun.sleep(50);
}
