import assert from "node:assert/strict";
import { linkSync, mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { scratchFolder } from "../../support/warehouse.ts";
import { show } from "../measure.ts";
import { flink } from "./flink.ts";
import { spark } from "./spark.ts";

export const PEERS = { spark, flink };

/** Enough to get past the dimensions, which come first, and to compile every part of a job. */
const WARM_UP_FILES = 40;

/** What a peer's files must add up to. */
export async function totalsOf(server) {
  const [[pageViews]] = await server.rows("page_views", ["count"]);
  const [[visitors]] = await server.rows("visitors", ["count"]);
  const [[orderLines, amount]] = await server.rows("order_lines", ["count", "amount"]);
  return { pageViews, visitors, orderLines, amount };
}

/** Runs each peer on the files that Freshet took, and fails unless it writes Freshet's totals. */
export async function measurePeers(names, { files, records }, freshet) {
  const rates = [];
  for (const name of names) {
    using scratch = scratchFolder();
    const folder = (part) => join(scratch.path, part);
    linkBySource(files.slice(0, WARM_UP_FILES), folder("sample"));
    linkBySource(files, folder("input"));
    const passes = [
      [folder("sample"), folder("warm-up"), "written"],
      [folder("input"), folder("output"), "written"],
      [folder("input"), folder("nothing"), "discarded"],
    ];
    const printed = await PEERS[name].run(passes.flat(), scratch.path);
    const [, written, discarded] = printed
      .matchAll(/^elapsed ms: (.+)$/gm)
      .map(([, ms]) => records / (ms / 1000));
    assert.deepEqual(await totalsIn(folder("output"), PEERS[name].read), freshet.totals);
    show(`${name}, output written`, `${Math.round(written)} records/s`);
    show("  output discarded", `${Math.round(discarded)} records/s`);
    rates.push({ written, discarded });
  }
  const ratio = (fate) => `${(freshet.rate / Math.max(...rates.map((rate) => rate[fate]))).toFixed(2)}×`;
  show("Freshet against the faster peer", ratio("written"));
  show("  with the peers' output discarded", ratio("discarded"));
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
