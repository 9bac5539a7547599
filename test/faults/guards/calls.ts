import { expect } from "bun:test";
import { connect } from "node:net";
import { FACT_TIMES } from "../../exactness/calendar.ts";
import { apiOver } from "../../support/warehouse.ts";

export const MIB = 2 ** 20;
export const END_OF_CHUNKS = /(^|\r\n)0\r\n\r\n$/;
const PATIENCE_MS = 90_000;

export const apiAt = (url) => apiOver((path, init) => fetch(url + path, init));

/** A reply's status and Retry-After, with its JSON and the code of its error. */
export async function replyTo(url, path, body, init = {}) {
  // A request that is refused before its body is read leaves a connection that is of no more use.
  const response = await fetch(url + path, { method: "POST", body, keepalive: false, ...init });
  const json = await response.json();
  const { status, headers } = response;
  return { ...json, status, code: json.error?.code, retryAfter: headers.get("Retry-After") };
}

/** Tries until there is no error. */
export async function eventually(work) {
  for (const deadlineMs = Date.now() + PATIENCE_MS; ; await Bun.sleep(50)) {
    try {
      return await work();
    } catch (error) {
      if (Date.now() > deadlineMs) throw error;
    }
  }
}

/** A page view that the oracle can take, and that is like no other. */
export function pageView(random, ts = random.pick(FACT_TIMES)) {
  const during_time = random.between(1e6, 2e9);
  const common = { mid: `guard_${during_time}`, ch: "web", is_new: "0" };
  return { common, page: { page_id: "cart", last_page_id: "home", during_time }, ts };
}

/** Shows that a record can go in and be queried now, and gives it. */
export async function passOne(url, random) {
  const [api, record] = [apiAt(url), pageView(random)];
  expect(await api.send("applog", [record])).toMatchObject({ accepted: 1 });
  const filters = [{ member: "page_views.mid", operator: "equals", values: [record.common.mid] }];
  expect(await api.rows("page_views", ["count"], [], { filters })).toEqual([[1]]);
  return record;
}

/** A request on a socket of its own, which sends only what it is given and reads only when asked. For `using`. */
export function slowRequest(url, method, path, bodyBytes) {
  const { hostname, host, port } = new URL(url);
  const socket = connect(Number(port), hostname).on("error", () => {});
  const closed = new Promise((resolve) => socket.on("close", resolve));
  socket.pause();
  socket.write(
    `${method} ${path} HTTP/1.1\r\nHost: ${host}\r\nContent-Length: ${bodyBytes}\r\nConnection: close\r\n\r\n`,
  );
  return {
    write: (data) => new Promise((resolve) => socket.write(data, resolve)),
    /** Reads until the reply has this in it, or ends. */
    readUntil(pattern) {
      let text = "";
      return new Promise((resolve) => {
        socket.on("data", (chunk) => {
          text += chunk;
          if (pattern.test(text)) resolve(text);
        });
        socket.resume();
        closed.then(() => resolve(text));
      });
    },
    [Symbol.dispose]: () => socket.destroy(),
  };
}
