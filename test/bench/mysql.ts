// The snapshot's rate, and the time from a commit until a query shows it: bun test/bench/mysql.ts
import { Option, program } from "commander";
import { connect, eventually, numbers, openDatabase } from "../e2e/mysql/support.ts";
import schema from "../e2e/support/gmall/schema.sql" with { type: "text" };
import { service } from "../e2e/support/services.ts";
import { RUNTIMES, runFreshet, startProcess } from "../support/process.ts";
import { scratchFolder } from "../support/warehouse.ts";
import { metric, peakMemoryBytes, percentile, show, timed } from "./measure.ts";

const options = program
  .option("--orders <n>", "orders in the database, each with two lines and a payment", Number, 250_000)
  .option("--commits <n>", "commits that are timed", Number, 200)
  .addOption(new Option("--server <name>").choices(["mariadb", "mysql"]).default("mariadb"))
  .addOption(new Option("--runtime <name>").choices(["bun", "deno"]).default("bun"))
  .parse()
  .opts();

const { orders } = options;
const users = Math.ceil(orders / 10);
const rows = 4 * orders + users;
const placed = "'2024-01-01' + INTERVAL order_id * 10 SECOND";
const ordersIn = (count, each) =>
  `(SELECT n, CEIL(n / ${each}) AS order_id FROM ${numbers(count)} ORDER BY n) AS made`;

await using database = await openDatabase(
  (await service(options.server)).url,
  `SET sql_log_bin = 0; ${schema}
   INSERT INTO base_province (id, name) SELECT n, CONCAT('省', n) FROM ${numbers(34)};
   INSERT INTO sku_info SELECT n, CONCAT('商品', n), n % 50, n % 10, n % 20 FROM ${numbers(500)};
   INSERT INTO user_info SELECT n, MD5(n), 13800000000 + n, IF(n % 2, 'F', 'M'), '1970-01-01' + INTERVAL n % 12000 DAY FROM ${numbers(users)};
   INSERT INTO order_info SELECT n, 1 + CRC32(n) % ${users}, 1 + n % 34, '1002', CRC32(n) % 1000000 / 100, ${placed}, ${placed} FROM ${ordersIn(orders, 1)};
   INSERT INTO order_detail SELECT n, order_id, 1 + n % 500, CONCAT('小米手机 8GB+128GB 第', n % 500, '款'), 99.5, 1 + n % 3, CRC32(n) % 500000 / 100, ${placed} FROM ${ordersIn(2 * orders, 2)};
   INSERT INTO payment_info SELECT id, id, user_id, '1101', '1602', total_amount, create_time, create_time FROM order_info`,
);
using folder = scratchFolder();
const settings = { FRESHET_MYSQL_URL: database.url, FRESHET_DATA_DIR: folder.path };
await using server = await startProcess(settings, { runtime: RUNTIMES[options.runtime] });
using connection = await connect(database.url);

/** Times some work until all that it brought can be queried. */
async function measure(name, count, work) {
  const cpuBefore = await metric(server, "process_cpu_seconds_total");
  const ms = await timed(async () => {
    await work();
    await server.send("cdc", []);
  });
  const cpuSeconds = (await metric(server, "process_cpu_seconds_total")) - cpuBefore;
  const cost = `${((1e6 * cpuSeconds) / count).toFixed(1)} µs of CPU each`;
  const peak = `peak memory so far ${Math.round((await peakMemoryBytes(server)) / 1e6)} MB`;
  show(`${name}, ${count} rows`, `${Math.round((1000 * count) / ms)} rows/s, ${cost}, ${peak}`);
}

const isLevel = ({ mysql }) => mysql.phase === "following" && mysql.behind_bytes === 0;
const level = () => eventually(() => Bun.sleep(100).then(() => server.get("/v1/status")), isLevel);

await measure("snapshot", rows, level);
const [[lines]] = await server.rows("order_lines", ["count"]);
if (lines !== 2 * orders) throw new Error(`The snapshot gave ${lines} order lines`);

const delaysMs = [];
for (let id = 3 * orders; delaysMs.length < options.commits; id++) {
  await connection.sql(`BEGIN; INSERT INTO order_info (id, create_time) VALUES (${id}, '2030-01-01');
    INSERT INTO order_detail (id, order_id) VALUES (${id}, ${id})`);
  const timeDimensions = [{ dimension: "order_lines.time", dateRange: ["2030-01-01", "2030-01-01"] }];
  const shown = async () => (await server.rows("order_lines", ["count"], [], { timeDimensions }))[0][0];
  const commit = async () => {
    await connection.sql("COMMIT");
    while ((await shown()) <= delaysMs.length) await Bun.sleep(1);
  };
  delaysMs.push(await timed(commit));
}
const [p50, p99, worst] = [0.5, 0.99, 1].map((share) => Math.round(percentile(delaysMs, share)));
show(`commit to query, ${options.commits} commits`, `p50 ${p50} ms, p99 ${p99} ms, worst ${worst} ms`);

await connection.sql("UPDATE order_info SET order_status = '1004'");
await measure("one transaction", orders + options.commits, level);
await measure("verify", rows, async () => {
  const { code, stdout, stderr } = await runFreshet(["verify"], settings).exited;
  if (code !== 0) throw new Error(stdout + stderr);
});
