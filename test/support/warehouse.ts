import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readSettings } from "../../api/settings/settings.ts";
import { openFreshet } from "../../api/wiring/open.ts";
import { checked } from "./openapi.ts";

/** A folder that `using` removes. */
export function scratchFolder() {
  const path = mkdtempSync(join(tmpdir(), "freshet-test-"));
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true, force: true }) };
}

const asLine = (record) => (typeof record === "string" ? record : JSON.stringify(record));

/** Calls the API through `request(path, init)`, which may be `fetch` or an app's own. */
export function apiOver(request) {
  const post = (path, body, headers = {}) => request(path, { method: "POST", body, headers });
  const data = async (reply) => {
    const response = await reply;
    const body = await response.json();
    if (!response.ok) throw new Error(`${response.status} ${body.error.message}`);
    return body.data ?? body;
  };
  return {
    request,
    post,
    /** Gives the whole reply, which may be an error. */
    put: async (path, body) => (await request(path, { method: "PUT", body: JSON.stringify(body) })).json(),
    get: (path) => data(request(path)),
    /** Sends records, as objects or lines, and waits until they can be queried. */
    send: async (source, records) =>
      (await post(`/v1/ingest/${source}?wait=true`, records.map(asLine).join("\n"))).json(),
    query: (query) => data(post("/v1/query", JSON.stringify(query))),
    /** The values of these members of one cube, as an array for each row. Dimensions come first. */
    rows: async (cube, measures, dimensions = [], rest = {}) => {
      const named = (members) => members.map((member) => `${cube}.${member}`);
      const order = named(dimensions).map((member) => [member, "asc"]);
      const query = { measures: named(measures), dimensions: named(dimensions), order, ...rest };
      return (await data(post("/v1/query", JSON.stringify(query)))).map(Object.values);
    },
    bi: (path) => data(request(`/v1/bi/${path}`)),
  };
}

/** A real warehouse in this process, for `await using`. Its folder is removed unless the settings name one. */
export async function openWarehouse(settings = {}, model = undefined) {
  const scratch = scratchFolder();
  const variables = { FRESHET_DATA_DIR: scratch.path, FRESHET_LOG_LEVEL: "error", ...settings };
  const freshet = await openFreshet(readSettings(variables), model).catch((error) => {
    scratch[Symbol.dispose]();
    throw error;
  });
  return {
    ...apiOver(await checked(async (path, init) => freshet.app.request(path, init), freshet.localToken)),
    freshet,
    async [Symbol.asyncDispose]() {
      await freshet.close();
      scratch[Symbol.dispose]();
    },
  };
}
