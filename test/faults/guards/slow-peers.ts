import { expect } from "bun:test";
import { times } from "../../exactness/random.ts";
import { apiAt, END_OF_CHUNKS, MIB, pageView, passOne, slowRequest } from "./calls.ts";

const EXPORT = "/v1/query?dimensions=errors.msg&ungrouped=true&format=csv";

/** Readers that take nothing hold up neither records nor other readers, and later get all that is theirs. */
export async function slowReaders(url, random, exportMib = 8) {
  const mark = `slow${random.between(0, 1e9)}`;
  const records = times(exportMib * 16, (at) => ({
    ...pageView(random),
    err: { error_code: 1001, msg: `${mark}_${at}_`.padEnd(MIB / 16, "x") },
  }));
  for (let at = 0; at < records.length; at += 256)
    expect(await apiAt(url).send("applog", records.slice(at, at + 256))).toMatchObject({ rejected: 0 });

  const subscription = JSON.stringify({ paths: ["/v1/status", "/v1/query?dimensions=errors.msg&limit=32"] });
  using download = slowRequest(url, "GET", EXPORT, 0);
  using viewer = slowRequest(url, "POST", "/v1/live", subscription.length);
  await viewer.write(subscription);
  for (let left = 3; left > 0; left--) records.push(await passOne(url, random));

  // A chunk may end within a line.
  const text = (await download.readUntil(END_OF_CHUNKS)).replaceAll(/\r\n[0-9a-f]+\r\n/gi, "");
  expect(new Set(text.match(new RegExp(`${mark}_\\d+_`, "g"))).size).toBe(exportMib * 16);
  expect(await viewer.readUntil(/lag_records/)).toContain("lag_records");
  return records;
}

/** Senders that promise the largest bodies and send little hold up nobody, and one that is merely slow is heard. */
export async function slowSenders(url, random) {
  using idle = new DisposableStack();
  for (let left = 8; left > 0; left--)
    await idle.use(slowRequest(url, "POST", "/v1/ingest/applog", 64 * MIB)).write("{");

  const records = [pageView(random)];
  const body = JSON.stringify(records[0]);
  using slow = slowRequest(url, "POST", "/v1/ingest/applog", body.length);
  for (let at = 0; at < body.length; at += 50) {
    records.push(await passOne(url, random));
    await slow.write(body.slice(at, at + 50));
  }
  expect(await slow.readUntil(/"errors"/)).toContain('"accepted":1');
  return records;
}

/** Nothing of a body is used unless all of it comes. */
export async function silentSender(url, random) {
  using silent = slowRequest(url, "POST", "/v1/ingest/applog", MIB);
  await silent.write(`${JSON.stringify(pageView(random))}\n`);
  expect(await silent.readUntil(/again/)).toMatch(/^HTTP\/1.1 408.*body_stalled/s);
}
