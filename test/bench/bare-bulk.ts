import assert from "node:assert/strict";
import { namespaceIn } from "../e2e/support/elasticsearch.ts";
import { perSecond, show, timed } from "./measure.ts";

const DOCUMENTS_PER_REQUEST = 5000;
const SENDERS = 4;
const RETRY_MS = 100;

/**
 * A yardstick for Elasticsearch: reads back the documents of a namespace's tables, and times a load of them into new
 * indices with the same mappings. Each is written once, the bodies are ready beforehand, and one refresh ends it.
 */
export async function measureBareBulk(url, namespace) {
  const { call } = namespaceIn(url, namespace);
  const indices = await call("GET", `${namespace}.*,-${namespace}._*`);
  const requests = [];
  let count = 0;
  for (const index of Object.keys(indices)) {
    let page = await call("POST", `${index}/_search?scroll=1m`, {
      size: DOCUMENTS_PER_REQUEST,
      sort: ["_doc"],
    });
    while (page.hits.hits.length > 0) {
      const lines = page.hits.hits.flatMap(({ _id, _source }) => [{ index: { _id } }, _source]);
      requests.push({ index, body: Buffer.from(lines.map((line) => `${JSON.stringify(line)}\n`).join("")) });
      count += page.hits.hits.length;
      page = await call("POST", "_search/scroll", { scroll: "1m", scroll_id: page._scroll_id });
    }
    await call("DELETE", "_search/scroll", { scroll_id: page._scroll_id });
  }

  const queue = requests.values();
  const sender = async () => {
    for (const { index, body } of queue) {
      const init = { method: "POST", body, headers: { "content-type": "application/x-ndjson" } };
      const send = () => fetch(`${url}/bare.${index}/_bulk?filter_path=errors`, init);
      let response = await send();
      // The server refuses requests while its heap is full.
      while (response.status === 429) response = await Bun.sleep(RETRY_MS).then(send);
      assert.deepEqual(await response.json(), { errors: false });
    }
  };
  const elapsedMs = await timed(async () => {
    const settings = { number_of_replicas: 0, refresh_interval: -1 };
    await Promise.all(
      Object.entries(indices).map(([index, { mappings }]) =>
        call("PUT", `bare.${index}`, { mappings, settings }),
      ),
    );
    await Promise.all(Array.from({ length: SENDERS }, sender));
    await call("POST", "bare.*/_refresh");
  });
  assert.equal((await call("GET", "bare.*/_count")).count, count);
  for (const index of Object.keys(indices)) await call("DELETE", `bare.${index}`);
  show("A bare bulk load", perSecond(count, elapsedMs, "documents"));
  return elapsedMs;
}
