import { afterAll, describe, expect, test } from "bun:test";
import { Topics } from "../../api/dashboard/topics.ts";
import { eventsOf } from "../../api/dashboard/web/client/events.ts";
import { DAY, insert, order } from "../support/records.ts";
import { openWarehouse } from "../support/warehouse.ts";

const warehouse = await openWarehouse();
afterAll(() => warehouse[Symbol.asyncDispose]());

const subscribe = (paths, signal) =>
  warehouse.request("/v1/live", { method: "POST", body: JSON.stringify({ paths }), signal });

/** `next` gives the next answer that passes the test. */
async function follow(...paths) {
  const leaving = new AbortController();
  const events = eventsOf(await subscribe(paths, leaving.signal));
  const next = async (passes = () => true) => {
    for (;;) {
      const { value } = await events.next();
      if (value.path && passes(value)) return value;
    }
  };
  return { next, [Symbol.dispose]: () => leaving.abort() };
}

describe("the stream", () => {
  test("gives each viewer the answer, and then the new one", async () => {
    const path = `/v1/bi/overview?date=${DAY}`;
    using first = await follow(path);
    using second = await follow(path);
    for (const viewer of [first, second])
      expect(await viewer.next()).toMatchObject({ path, status: 200, body: { data: [{ orders: 0 }] } });
    await warehouse.send("cdc", [insert("order_info", order(1))]);
    const hasOrder = ({ body }) => body.data[0].orders === 1;
    expect(await first.next(hasOrder)).toEqual(await second.next(hasOrder));
  });

  test("gives a path's error in place of its answer, and goes on", async () => {
    using viewer = await follow("/v1/bi/overveiw", "/v1/status");
    const events = [await viewer.next(), await viewer.next()].sort((a, b) => a.status - b.status);
    expect(events).toMatchObject([
      { body: { ready: true } },
      { status: 404, body: { error: { code: "unknown_report" } } },
    ]);
  });

  test("refuses an answer that is too large to send again and again", async () => {
    using viewer = await follow("/v1/bi/hourly?from=2018-01-01&to=2022-01-01");
    expect((await viewer.next()).body.error.code).toBe("result_too_large");
  });

  test.each([
    [["/v1/dead-letters"]],
    [["/v1/bi/../dead-letters"]],
    [["/v1/bi/%2e%2e/tokens"]],
    [["/v1/risk/audit"]],
    [["/applog?param={}"]],
    [["/v1/bi/overview?format=csv"]],
    [["/v1/bi/overview?form%61t=csv"]],
    [["/v1/bi/overview?for\tmat=csv"]],
    [[]],
    [Array.from({ length: 65 }, (_, limit) => `/v1/bi/overview?limit=${limit}`)],
  ])("follows only a few JSON answers that a reader may have: %#", async (paths) => {
    const response = await subscribe(paths);
    expect([response.status, (await response.json()).error.code]).toEqual([400, "invalid_parameter"]);
  });

  test("refuses more than 512 different paths in all, until some are left", async () => {
    const paths = (viewer) => Array.from({ length: 64 }, (_, at) => `/v1/bi/${viewer}/${at}`);
    const leaving = new AbortController();
    for (let viewer = 0; viewer < 8; viewer++)
      expect((await subscribe(paths(viewer), leaving.signal)).status).toBe(200);
    expect((await subscribe(paths(8))).status).toBe(429);
    leaving.abort();
    using viewer = await follow("/v1/status");
    expect((await viewer.next()).status).toBe(200);
  });
});

describe.concurrent("an answer is computed", () => {
  /** How often, in the four seconds after a hundred viewers have come. A slow machine can only lower that. */
  async function computations({ changes = true, costMs = 0, load = 0, stay = true }) {
    let [count, version] = [0, 0];
    const topics = new Topics({ versionOf: () => `${changes ? version++ : 0}`, load: () => load });
    const get = async () => {
      count++;
      await Bun.sleep(costMs);
      return Response.json(count);
    };
    const leaving = new AbortController();
    for (let viewer = 0; viewer < 100; viewer++) topics.follow(["/"], get, () => {}, leaving.signal);
    if (!stay) leaving.abort();
    await Bun.sleep(4000);
    topics.close();
    return count;
  }

  test("once for all viewers while nothing changes", async () =>
    expect(await computations({ changes: false })).toBe(1));
  test("no more once they have left", async () => expect(await computations({ stay: false })).toBe(1));
  test("at most once a second", async () => expect(await computations({})).toBeLessThanOrEqual(5));
  test("seldom if it is dear and ingestion is at its limit", async () =>
    expect(await computations({ costMs: 400, load: 1 })).toBe(1));
});
