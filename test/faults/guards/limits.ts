import { expect } from "bun:test";
import { gzipSync } from "node:zlib";
import { times } from "../../exactness/random.ts";
import { eventually, MIB, pageView, passOne, replyTo, slowRequest } from "./calls.ts";

const APPLOG = "/v1/ingest/applog";
const blanks = (mib) => Buffer.alloc(mib * MIB, " ");
const deep = (levels) => "[".repeat(levels) + "]".repeat(levels);
const counting = (filters) => JSON.stringify({ measures: ["orders.count"], filters });
const idFilter = (operator, values) => ({ member: "orders.order_id", operator, values });

/** Path, body, the code of the refusal, and words of its reason. */
function pastLimits(random) {
  const view = (rest) => JSON.stringify({ ...pageView(random), ...rest });
  const order = (data) =>
    JSON.stringify({ database: "gmall", table: "order_info", type: "insert", ts: 1.6e9, data });
  const placed = { id: 1, create_time: "2020-12-31 12:00:00" };
  const far = random.between(2, 4);
  const displays = times(500, () => ({ item: "1" }));
  return [
    // Gzip members follow one another, so this inflates to 4 GiB.
    [APPLOG, Buffer.concat(Array(4096).fill(gzipSync(blanks(1)))), "body_too_large", "64 MiB"],
    [APPLOG, view({ pad: "x".repeat(far * 4 * MIB) }), "no_usable_records", "4194304"],
    [APPLOG, `{"a":${deep(far * 100_000)}}`, "no_usable_records", "500 levels"],
    [APPLOG, view({ common: { mid: "x".repeat(MIB) }, displays }), "no_usable_records", "too many elements"],
    ["/v1/ingest/cdc", order({ ...placed, id: "7".repeat(far * 512) }), "no_usable_records", "512"],
    [
      "/v1/ingest/cdc",
      order({ ...placed, total_amount: "9".repeat(MIB) }),
      "no_usable_records",
      "total_amount",
    ],
    ["/v1/query", blanks(far), "body_too_large", "1048576"],
    ["/v1/query", deep(far * 100_000), "invalid_query", "64 levels"],
    [
      "/v1/query",
      counting(times(far * 1000, (at) => idFilter("equals", [at]))),
      "invalid_query",
      "1000 filters",
    ],
    ["/v1/query", counting([idFilter("contains", times(100_000, String))]), "invalid_query", "1000 filters"],
    ["/v1/query", counting([idFilter("match", ["x".repeat(far * 200)])]), "invalid_query", "200 characters"],
    ["/v1/sql", blanks(1), "body_too_large", "65536"],
    ["/v1/live", blanks(1), "body_too_large", "262144"],
    ["/v1/live", JSON.stringify({ paths: times(65, () => "/v1/status") }), "invalid_parameter", "64"],
  ];
}

/** Each is refused with its limit named, and leaves no row. */
export async function oversizeInput(url, random) {
  for (const [path, body, code, words] of random.shuffle(pastLimits(random)))
    expect((await replyTo(url, path, body)).error).toEqual({ code, message: expect.stringContaining(words) });

  using declared = slowRequest(url, "POST", APPLOG, 2 ** 40);
  await declared.write("{");
  expect(await declared.readUntil(/parts/)).toMatch(/^HTTP\/1.1 413.*64 MiB/s);
  return [await passOne(url, random)];
}

/** Five bodies that are nearly whole are more than may be held at once. One that never ends is more than any may be. */
export async function hoardedBodies(url, random) {
  const part = blanks(60);
  {
    using stack = new DisposableStack();
    const senders = times(5, () => stack.use(slowRequest(url, "POST", APPLOG, part.length + 1)));
    for (const sender of senders) sender.write(part);
    const refusal = await Promise.race(senders.map((sender) => sender.readUntil(/shortly/)));
    expect(refusal).toMatch(/^HTTP\/1.1 429.*retry-after: 1.*overloaded/is);
  }
  await eventually(async () => {
    let left = 8;
    const body = new ReadableStream({ pull: (sink) => (left-- > 0 ? sink.enqueue(part) : sink.close()) });
    expect(await replyTo(url, APPLOG, body)).toMatchObject({ code: "body_too_large" });
  });
  return [await passOne(url, random)];
}
