import assert from "node:assert/strict";
import { linkSync, mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { perSecond, show } from "../measure.ts";
import { flink } from "./flink.ts";
import { spark } from "./spark.ts";

export const PEERS = { spark, flink };

/** Enough to get past the dimensions, which come first, and to compile every part of a job. */
const WARM_UP_FILES = 40;

/** What a peer's files must add up to. */
export async function peerTotalsOf(server) {
  const [[pageViews]] = await server.rows("page_views", ["count"]);
  const [[visitors]] = await server.rows("visitors", ["count"]);
  const [[orderLines, amount]] = await server.rows("order_lines", ["count", "amount"]);
  return { pageViews, visitors, orderLines, amount };
}

/**
 * Runs each peer on the input's files, or on the topics of a `broker` that holds them, and fails unless it writes
 * these `totals`. Then sets each of Freshet's `rates` against the faster peer's.
 */
export async function measurePeers(bench, { files, records }, { totals, rates, broker }) {
  const fates = broker ? ["written"] : ["written", "discarded"];
  const best = { written: 0, discarded: 0 };
  for (const name of bench.peers) {
    using scratch = bench.scratch();
    const folder = (part) => join(scratch.path, part);
    linkBySource(files.slice(0, WARM_UP_FILES), folder("sample"));
    linkBySource(files, folder("input"));
    const passes = [
      [folder("sample"), folder("warm-up"), "written"],
      ...fates.map((fate) => [broker ?? folder("input"), folder(fate), fate]),
    ];
    const printed = await PEERS[name].run(passes.flat(), scratch.path);
    const [, ...timesMs] = printed.matchAll(/^elapsed ms: (.+)$/gm).map(([, ms]) => Number(ms));
    assert.deepEqual(await totalsIn(folder("written"), PEERS[name].read), totals);
    for (const [at, fate] of fates.entries()) {
      show(`${name}, output ${fate}`, perSecond(records, timesMs[at]));
      best[fate] = Math.max(best[fate], (1000 * records) / timesMs[at]);
    }
  }
  for (const fate of fates.filter((fate) => best[fate]))
    for (const [way, rate] of Object.entries(rates))
      show(
        `Freshet ${way}, against the faster peer with output ${fate}`,
        `${(rate / best[fate]).toFixed(2)}×`,
      );
}

function linkBySource(files, folder) {
  for (const source of ["applog", "cdc"]) mkdirSync(join(folder, source), { recursive: true });
  for (const { source, path } of files) linkSync(path, join(folder, source, basename(path)));
}

/** An order line's first column is its amount. */
async function totalsIn(folder, read) {
  const [pages, visitors, lines] = ["pages", "visitors", "order_lines"].map((name) =>
    read(join(folder, name, "part-*")),
  );
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  const result = await connection.runAndReadAll(`
    SELECT (SELECT count(*) FROM ${pages})::INT AS pageViews, (SELECT count(*) FROM ${visitors})::INT AS visitors,
      count(*)::INT AS orderLines, sum(amount::DECIMAL(16, 2))::DOUBLE AS amount
    FROM ${lines} AS lines (amount)`);
  connection.closeSync();
  instance.closeSync();
  return result.getRowObjects()[0];
}
