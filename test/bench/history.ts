import { existsSync, readFileSync, renameSync } from "node:fs";
import { randomFrom } from "../exactness/random.ts";
import { measureAnswers } from "./answers.ts";
import { benchmarkShop, insertOf, MONTH, START_MS, Tally, wallClock } from "./input.ts";
import { checkTotals, newestMs, rested, sendAll, settled, totalsOf } from "./load.ts";
import { measureLookups } from "./lookups.ts";
import { megabytes, peakMemoryBytes, seconds, show, showTable, timed, whole } from "./measure.ts";
import { steadyLoad } from "./steady.ts";

const [LINES, LOGS] = [10_000_000, 50_000_000];
const ORDERS_PER_BODY = 2500;
/** Above those of the simulated month. */
const FIRST_ID = 100_000_000;

async function startRested(bench) {
  const server = await bench.start({ FRESHET_DATA_DIR: await historyFolder(bench) });
  await settled(server);
  await rested(server);
  return server;
}

export async function resting(bench) {
  await using server = await startRested(bench);
  await measureAnswers("History, with no load", server, 2 * bench.seconds);
  await server.stop();
}

export async function history(bench) {
  await using server = await startRested(bench);
  const loadSeconds = 4 * bench.seconds;
  const { totals, send } = await steadyLoad(server, bench.sized(MONTH), { ...bench, seconds: loadSeconds });
  const title = `History, under ${whole(bench.rate)} records/s`;
  const [sentMs] = await Promise.all([timed(send), measureAnswers(title, server, loadSeconds)]);
  await checkTotals(server, ...totals);

  showTable("History");
  show("Order lines, and page views", `${whole(totals[0].lines)}, ${whole(totals[0].pageViews)}`);
  show(`${loadSeconds} s of that load could all be queried after`, seconds(sentMs));
  await measureLookups(server);
  show("Peak memory", megabytes(await peakMemoryBytes(server)));
  await server.stop();
}

/** The month's warehouse, with more logs and orders on the same days. */
export function historyFolder(bench) {
  const shape = bench.sized(MONTH);
  return bench.kept("history", shape, async (folder) => {
    const input = await bench.input(MONTH);
    const isLoaded = existsSync(bench.pathOf("month", shape));
    if (isLoaded) renameSync(bench.pathOf("month", shape), folder);
    await using server = await bench.start({ FRESHET_DATA_DIR: folder });
    await sendAll(server, isLoaded ? [] : input.files);

    const [before, tally] = [isLoaded ? await totalsOf(server) : input.totals, new Tally()];
    const asBody = ({ source, lines }) => {
      for (const line of lines) tally.add(source, line);
      return { source, body: lines.join("\n") };
    };
    const orders = moreOrders(shape, bench.scaled(LINES) - before.lines, await newestMs(server));
    await sendAll(server, orders.map(asBody));
    await sendAll(server, moreLogs(input, bench.scaled(LOGS) - input.logs).map(asBody));
    await checkTotals(server, before, tally.totals);
    showTable("The history, as it was made");
    show("At rest after", await rested(server));
    show("Peak memory", megabytes(await peakMemoryBytes(server)));
    await server.stop();
  });
}

/** The month's logs again, each time from other devices. Parts of the last round are spread evenly over the days. */
function* moreLogs({ files, logs }, count) {
  const rounds = count / logs;
  for (const [at, { path }] of files.filter(({ source }) => source === "applog").entries()) {
    const text = readFileSync(path, "utf8").trimEnd();
    for (let round = 0; round < Math.ceil(rounds * (at + 1)) - Math.ceil(rounds * at); round++)
      yield { source: "applog", lines: text.replaceAll('"mid_', `"mid${round}_`).split("\n") };
  }
}

/** Orders of 2.5 lines, with a coupon, a review, a refund or a complaint for some. */
function* moreOrders(shape, lineCount, endMs) {
  const skus = benchmarkShop(shape)
    .filter(({ line }) => line.includes('"table":"sku_info","type":"bootstrap-insert"'))
    .take(shape.skus)
    .map(({ line }) => JSON.parse(line).data)
    .toArray();
  const { between, chance } = randomFrom(shape.seed);
  const skewed = (count) => Math.floor(count * (between(0, 999_999) / 1e6) ** 2);
  const orders = Math.ceil(lineCount / 2.5);
  const lines = [];
  for (let at = 0, lineId = FIRST_ID; at < orders; at++) {
    const timeMs = START_MS + ((endMs - START_MS) * at) / orders;
    const [id, user_id, create_time] = [FIRST_ID + at, 1 + skewed(shape.users), wallClock(timeMs)];
    const add = (table, row) => lines.push(insertOf(table, timeMs, { id, create_time, ...row }));
    const bought = Array.from({ length: 2 + (at % 2) }, () => skus[skewed(skus.length)]);
    const total_amount = bought.reduce((sum, { price }) => sum + price, 0);
    add("order_info", { user_id, province_id: 1 + skewed(34), order_status: "1002", total_amount });
    for (const { id: sku_id, sku_name, price } of bought)
      add("order_detail", { id: lineId++, order_id: id, sku_id, sku_name, order_price: price, sku_num: 1 });
    const about = { user_id, order_id: id };
    if (chance(0.2)) add("coupon_use", { user_id, coupon_id: 1 + skewed(20), get_time: create_time });
    if (chance(0.1)) add("comment_info", { ...about, appraise: chance(0.2) ? "1203" : "1201" });
    if (chance(0.04)) add("order_refund_info", { ...about, refund_amount: total_amount });
    if (chance(0.005)) add("complaint_info", about);
    if (at % ORDERS_PER_BODY === 0 || at === orders - 1) yield { source: "cdc", lines: lines.splice(0) };
  }
}
