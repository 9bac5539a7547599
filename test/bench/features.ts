import assert from "node:assert/strict";
import { join } from "node:path";
import { runVisibly } from "../../infra/stack/run.ts";
import { PLAIN, START_MS } from "./input.ts";
import { checkTotals, measureLoad, settled, totalsOf } from "./load.ts";
import { measureLookups } from "./lookups.ts";
import { deliver, megabytes, perSecond, seconds, show, showLatency, showTable, timed } from "./measure.ts";
import { measureNorthwind } from "./northwind.ts";

const CLIENTS = 32;

/** Shops that no other suite has: one of a single day, and one of three months. */
export const SIZES = {
  small: {
    ...PLAIN,
    seed: 101,
    records: 30_000,
    days: 1,
    users: 2000,
    devices: 3000,
    skus: 200,
    displays: 3,
  },
  large: {
    ...PLAIN,
    seed: 202,
    records: 1_000_000,
    days: 90,
    users: 20_000,
    devices: 400_000,
    skus: 40_000,
    displays: 2,
  },
};

export async function features(bench) {
  for (const [size, shape] of Object.entries(SIZES)) {
    showTable(`Features, ${size}`);
    const input = await bench.input(shape);
    using folder = bench.scratch();
    const [data, backup, restored] = ["data", "backup", "restored"].map((name) => join(folder.path, name));
    const settings = { FRESHET_DATA_DIR: data };
    await using server = await bench.start(settings);
    await measureLoad("Over HTTP", server, input);
    await measureExports(server);
    await measureLookups(server);
    await measureLoad("Rebuild, while serving", server, input, () => bench.command(settings, "rebuild"));

    const backupMs = await bench.command(settings, "backup", backup);
    show(
      "Backup, while serving",
      `${seconds(backupMs)} for ${megabytes((await server.get("/v1/backup")).bytes)}`,
    );
    show("Restore", seconds(await bench.command({ FRESHET_DATA_DIR: restored }, "restore", backup)));
    await using copy = await bench.start({ FRESHET_DATA_DIR: restored });
    await settled(copy);
    await checkTotals(copy, input.totals);
    await copy.stop();

    await measureSingles(bench, server);
    await server.stop();
    await measureNorthwind(bench, bench.sized(shape));
  }
}

/** A snapshot of MariaDB and the import of a CSV, which have scripts of their own. */
export async function sources(bench) {
  const script = (name, ...args) =>
    runVisibly([
      process.execPath,
      join(import.meta.dirname, name),
      "--runtime",
      bench.runtime,
      ...args.map(String),
    ]);
  for (const [size, shape] of Object.entries(SIZES)) {
    showTable(`Sources, ${size}`);
    const rows = bench.scaled(shape.records);
    await script("mysql.ts", "--orders", Math.ceil(rows / 4));
    await script("import.ts", "--rows", rows, "--records", 0, "--memory-mb", 0);
  }
}

export async function measureExports(server) {
  const [[count]] = await server.rows("page_views", ["count"]);
  const dimensions = ["time", "mid", "page_id", "province"].map((name) => `page_views.${name}`);
  const limit = Math.min(count, 500_000);
  for (const [format, headers] of Object.entries({ csv: 1, ndjson: 0 })) {
    let text = "";
    const elapsedMs = await timed(async () => {
      const query = JSON.stringify({ dimensions, ungrouped: true, limit });
      text = await (await server.post(`/v1/query?format=${format}`, query)).text();
    });
    assert.equal(text.trimEnd().split("\n").length, limit + headers);
    show(`An export as ${format}`, perSecond(limit, elapsedMs, "rows"));
  }
}

/** One record in each request. */
export async function measureSingles(bench, server) {
  const before = await totalsOf(server);
  let sent = 0;
  const page = () =>
    JSON.stringify({
      common: { mid: `single_${sent % 100}` },
      page: { page_id: "home" },
      ts: START_MS + sent++,
    });
  await showLatency("One record until durable", () => deliver(server, "applog", page()), 200);
  await showLatency("One record until queryable", () => deliver(server, "applog?wait=true", page()), 50);

  const each = bench.scaled(500);
  const client = async () => {
    for (let at = 0; at < each; at++) await deliver(server, "applog", page());
  };
  const elapsedMs = await timed(() =>
    Promise.all(Array.from({ length: CLIENTS }, client)).then(() => settled(server)),
  );
  await checkTotals(server, { ...before, pageViews: before.pageViews + sent });
  show(`One record a request, from ${CLIENTS} clients`, perSecond(CLIENTS * each, elapsedMs));
}
