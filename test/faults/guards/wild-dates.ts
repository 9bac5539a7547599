import { expect } from "bun:test";
import { DAY_MS } from "../../exactness/calendar.ts";
import { wallClock } from "../../exactness/envelopes/images.ts";
import { randomFrom, times } from "../../exactness/random.ts";
import { startProcess } from "../../support/process.ts";
import { insert, line, order } from "../../support/records.ts";
import { scratchFolder } from "../../support/warehouse.ts";
import { apiAt, pageView, passOne } from "./calls.ts";

/** Records from wrong clocks are stored under their own days, and say nothing of how far the stream has come. */
export async function wildDates(url, random) {
  const api = apiAt(url);
  const sane = await passOne(url, random);
  const records = ["1970-06-01", "2099-01-01"].flatMap((day) =>
    times(20, () => pageView(random, Date.parse(day) + random.between(0, 80) * DAY_MS)),
  );
  records.push(pageView(random, random.between(0, DAY_MS)));
  expect(await api.send("applog", random.shuffle(records))).toMatchObject({ rejected: 0 });
  const watermarkMs = Date.parse((await api.get("/v1/status")).watermarks.applog);
  expect(watermarkMs).toBeWithin(sane.ts, Date.now() + DAY_MS);
  return [sane, ...records];
}

/**
 * Under a retention of a few days, changes from wrong clocks come between orders and their lines, and a start then
 * frees all that has expired. Each line must still find its order.
 */
export async function wildDatesUnderRetention(seed) {
  const random = randomFrom(seed);
  using folder = scratchFolder();
  const settings = { FRESHET_DATA_DIR: folder.path, FRESHET_MODEL: "test/retention/short-shop.ts" };
  const ids = times(50, (at) => at + 1);
  const dated = (table, row, timeMs) =>
    insert(table, { ...row, create_time: wallClock(timeMs) }, { ts: Math.floor(timeMs / 1000) });
  const recently = () => Date.now() - random.between(0, 2 * DAY_MS);
  const wild = (id, day) => dated("order_info", order(id), Date.parse(day) + random.between(0, 300) * DAY_MS);

  await using first = await startProcess(settings);
  await first.send(
    "cdc",
    ids.map((id) => dated("order_info", order(id, { province_id: id }), recently())),
  );
  const { watermarks } = await first.get("/v1/status");
  const strays = ids.flatMap((id) => [wild(1000 + id, "2099-01-01"), wild(2000 + id, "1970-01-02")]);
  expect(await first.send("cdc", random.shuffle(strays))).toMatchObject({ rejected: 0 });
  expect((await first.get("/v1/status")).watermarks).toEqual(watermarks);
  await first.stop();

  await using second = await startProcess({ ...settings, FRESHET_STATE_CACHE_MB: "0" });
  for (const id of ids) await second.send("cdc", [dated("order_detail", line(id, id), recently())]);
  expect(await second.rows("order_lines", ["amount"], ["province_id"])).toEqual(
    ids.map((id) => [`${id}`, 10]),
  );
  // Those of 1970 have expired, as any row that old would have.
  expect(await second.rows("orders", ["count"])).toEqual([[2 * ids.length]]);
}
