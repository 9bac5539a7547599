// Verdicts, searches, answers and dashboards on a long history of orders: bun test/bench/orders.ts --help
import assert from "node:assert/strict";
import { program } from "commander";
import { randomFrom } from "../exactness/random.ts";
import { startProcess } from "../support/process.ts";
import { scratchFolder } from "../support/warehouse.ts";
import { measureAnswers } from "./answers.ts";
import { measureDashboards } from "./dashboards.ts";
import { benchmarkShop, START_MS } from "./input.ts";
import { deliver, peakMemoryBytes, show, timed } from "./measure.ts";
import { measureRisk } from "./risk.ts";

const options = program
  .option("--lines <n>", "order lines, at 2.5 an order", Number, 10_000_000)
  .option("--days <n>", "days that they span", Number, 30)
  .option("--records <n>", "records to send with and without dashboards, or 0", Number, 1_500_000)
  .option("--data-dir <folder>", "keep the warehouse there, and load it only if it is empty")
  .parse()
  .opts();

const USERS = 100_000;
const ORDERS_PER_ROUND = 5000;
/** Above those of the simulated shop that is added later. */
const FIRST_ID = 100_000_000;
const SHANGHAI_MS = 8 * 3_600_000;
const endMs = START_MS + options.days * 86_400_000;

/** Sends the dimensions that the simulated shop opens with, and gives its SKUs. */
async function sendCatalog(server) {
  const shop = benchmarkShop({
    records: 1,
    days: 1,
    seed: 1,
    devices: 1000,
    displays: 1,
    hotSku: 0,
    mess: 0,
  });
  const lines = [...shop.take(2 * USERS).map(({ line }) => line)].filter((line) =>
    line.includes('"bootstrap-'),
  );
  await deliver(server, "cdc", lines.join("\n"));
  const rows = lines.filter((line) => line.includes('"sku_info"')).map((line) => JSON.parse(line).data);
  return rows.filter(({ id }) => id);
}

/** Orders with their lines, and a coupon, a review, a refund or a complaint for some. Each round has a body for each table. */
function* history(skus) {
  const { between, chance } = randomFrom(1);
  const skewed = (count) => Math.floor(count * (between(0, 999_999) / 1e6) ** 2);
  const orders = Math.floor(options.lines / 2.5);
  for (let first = 0, line = FIRST_ID; first < orders; first += ORDERS_PER_ROUND) {
    const rows = new Map();
    const add = (table, row) => rows.getOrInsert(table, []).push(JSON.stringify(row));
    for (let at = first; at < Math.min(orders, first + ORDERS_PER_ROUND); at++) {
      const timeMs = START_MS + ((endMs - START_MS) * at) / orders;
      const create_time = new Date(timeMs + SHANGHAI_MS).toISOString().slice(0, 19).replace("T", " ");
      const [id, user_id] = [FIRST_ID + at, 1 + skewed(USERS)];
      const bought = Array.from({ length: 2 + (at % 2) }, () => skus[skewed(skus.length)]);
      const total_amount = bought.reduce((cents, { price }) => cents + Math.round(100 * price), 0) / 100;
      add("order_info", {
        id,
        user_id,
        province_id: 1 + skewed(34),
        order_status: "1002",
        total_amount,
        create_time,
      });
      for (const { id: sku_id, sku_name, price } of bought)
        add("order_detail", {
          id: line++,
          order_id: id,
          sku_id,
          sku_name,
          order_price: price,
          sku_num: 1,
          create_time,
        });
      const about = { id, user_id, order_id: id, create_time };
      if (chance(0.2)) add("coupon_use", { id, user_id, coupon_id: 1 + skewed(20), get_time: create_time });
      if (chance(0.1)) add("comment_info", { ...about, appraise: chance(0.2) ? "1203" : "1201" });
      if (chance(0.04)) add("order_refund_info", { ...about, refund_amount: total_amount });
      if (chance(0.005)) add("complaint_info", about);
    }
    for (const [table, own] of rows) yield [table, own.join("\n")];
  }
}

async function load(server) {
  const bodies = history(await sendCatalog(server));
  const sender = async () => {
    for (const [table, body] of bodies) await deliver(server, `cdc/${table}?as_of=${endMs}`, body);
  };
  await Promise.all([sender(), sender(), sender()]);
  await server.send("cdc", []);
}

using scratch = scratchFolder();
const { dataDir = scratch.path, records } = options;
await using server = await startProcess({ FRESHET_DATA_DIR: dataDir });
const countLines = async () => (await server.rows("order_lines", ["count"]))[0][0];
if ((await countLines()) === 0) {
  show(`loading ${options.lines} order lines`, `${Math.round((await timed(() => load(server))) / 1000)} s`);
  assert.equal(await countLines(), options.lines);
}
await measureRisk(server.url);
await measureAnswers(server);
show("peak memory", `${Math.round((await peakMemoryBytes(server)) / 1e6)} MB`);
await server.stop();
if (records > 0) await measureDashboards(dataDir, { viewers: 100, records });
