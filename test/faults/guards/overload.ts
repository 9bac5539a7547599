import { expect } from "bun:test";
import { times } from "../../exactness/random.ts";
import { apiAt, eventually, pageView, passOne, replyTo } from "./calls.ts";
import { Trial } from "./trial.ts";

/** `fetch` has at most 256 requests under way, and those must be more than Freshet holds. */
const RECORDS_PER_BODY = 2000;
/** A quarter of what is offered. Between collections of garbage, memory swings from about 900 to as much as 2,100. */
const PEAK_MIB_MAX = 2500;

/** Whether it was taken. A refusal must say when to come back. */
async function offer(url, body) {
  const reply = await replyTo(url, "/v1/ingest/applog", body);
  expect(reply).toMatchObject(reply.status === 200 ? { rejected: 0 } : { status: 429, retryAfter: "1" });
  return reply.status === 200;
}

/** Many senders at once, all with the same records. */
export async function burst(url, random) {
  const records = times(200, () => pageView(random));
  const body = records.map((record) => JSON.stringify(record)).join("\n");
  expect(await Promise.all(times(100, () => offer(url, body)))).toContain(true);
  return [...records, await eventually(() => passOne(url, random))];
}

/** Finds how much the process can take, and then offers ten times that, whatever it replies. */
export async function tenfoldLoad(seed, seconds) {
  await using trial = new Trial(seed, 0);
  const { url } = await trial.start();
  const views = times(RECORDS_PER_BODY, () => ({ ...pageView(trial.random), pad: "x".repeat(800) }));
  const template = views.map((view) => JSON.stringify(view)).join("\n");
  const taken = [];
  let offered = 0;
  const send = async () => {
    const channel = `body ${offered++}`;
    if (await offer(url, template.replaceAll('"web"', `"${channel}"`)))
      taken.push([channel, RECORDS_PER_BODY]);
  };

  const beganMs = Date.now();
  const keepBusy = async () => {
    while (Date.now() - beganMs < 2000) await send();
  };
  await Promise.all(times(4, keepBusy));
  const bodiesPerMs = (10 * taken.length) / (Date.now() - beganMs);
  const sending = [];
  for (const floodMs = Date.now(); sending.length < bodiesPerMs * seconds * 1000; await Bun.sleep(1))
    if (sending.length < bodiesPerMs * (Date.now() - floodMs)) sending.push(send());
  await Promise.all(sending);

  expect(taken.length).toBeLessThan(offered);
  expect(trial.peakMib).toBeLessThan(PEAK_MIB_MAX);
  await passOne(url, trial.random);
  // A body that was refused may have been taken in part.
  const counts = new Map(await apiAt(url).rows("page_views", ["count"], ["channel"]));
  expect(taken.map(([channel]) => [channel, counts.get(channel)])).toEqual(taken);
}
