// What open dashboards cost ingestion: bun test/bench/dashboards.ts --help
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { todayPaths, USUAL_CHOICES } from "../../api/dashboard/web/today/paths.ts";
import { simulateShop } from "../../modules/commerce/mod.ts";
import { startProcess } from "../support/process.ts";
import { scratchFolder } from "../support/warehouse.ts";
import { nextBodies, START_MS } from "./input.ts";
import { deliver, metric, show, timed } from "./measure.ts";

const SENDERS = 4;
const RECORDS_PER_BODY = 10_000;
/** Whether viewers are open in each round. Mirrored, so that the warehouse's growth favours neither. */
const ROUNDS = [false, true, true, false, true, false, false, true];

/**
 * Opens viewers of the Today page as it was at `minute`, such as 2026-03-02T12:00, and resolves once each has every answer.
 * Like the page, each moves its comparison on once a minute. `close` gives how many updates a viewer got after that.
 */
export async function openDashboards(url, count, minute) {
  const day = minute.slice(0, 10);
  const closed = new AbortController();
  let updates = 0;
  const view = async (filled) => {
    for (let minutes = 0; !closed.signal.aborted; minutes++) {
      const now = new Date(Date.parse(`${minute}Z`) + minutes * 60_000).toISOString().slice(0, 16);
      const paths = ["/v1/status", ...Object.values(todayPaths({ from: day, to: day }, now, USUAL_CHOICES))];
      const signal = AbortSignal.any([closed.signal, AbortSignal.timeout(60_000)]);
      const missing = new Set(paths.map((path) => JSON.stringify(path)));
      try {
        const response = await fetch(`${url}/v1/live`, {
          method: "POST",
          body: JSON.stringify({ paths }),
          signal,
        });
        assert.equal(response.status, 200);
        // Real viewers parse on their own machines, so these only glance at each event's head.
        for await (const bytes of response.body) {
          for (const [, path, status] of Buffer.from(bytes)
            .toString("latin1")
            .matchAll(/^data: \{"path":(".*?"),"status":(\d+)/gm)) {
            assert.equal(status, "200", path);
            if (!missing.delete(path)) updates++;
          }
          if (missing.size === 0) filled();
        }
        assert.fail("The stream ended");
      } catch (error) {
        if (!signal.aborted) throw error;
      }
    }
  };
  const filled = Array.from({ length: count }, () => Promise.withResolvers());
  const viewing = Promise.all(filled.map(({ resolve }) => view(resolve)));
  await Promise.race([viewing, Promise.all(filled.map(({ promise }) => promise))]);
  updates = 0;
  return {
    async close() {
      closed.abort();
      await viewing;
      return updates / (count || 1);
    },
  };
}

/** Adds a day of records to the warehouse at full speed, in rounds with and without viewers of that day. */
export async function measureDashboards(server, { viewers, records }) {
  const newest = async () =>
    Object.values((await server.get("/v1/status")).watermarks)
      .sort()
      .at(-1);
  const startMs = Date.parse(await newest()) || START_MS;
  const recordsPerDay = records * (ROUNDS.length + 1);
  const shop = simulateShop({
    seed: 99,
    startMs,
    recordsPerDay,
    // Their snapshot is dearer than other records, so it must fit in the round that is not measured.
    users: Math.ceil(records / 10),
    devices: Math.ceil(records / 5),
    skus: Math.ceil(records / 100),
    displaysPerPage: 1,
  });
  const totals = {
    with: { ms: 0, cpuSeconds: 0, updates: 0 },
    without: { ms: 0, cpuSeconds: 0, updates: 0 },
  };
  await load(server, bodiesOf(shop, records));
  for (const isWatched of ROUNDS) {
    const bodies = bodiesOf(shop, records);
    const total = isWatched ? totals.with : totals.without;
    const open = isWatched && (await openDashboards(server.url, viewers, (await newest()).slice(0, 16)));
    total.cpuSeconds -= await metric(server, "process_cpu_seconds_total");
    total.ms += await timed(() => load(server, bodies));
    total.cpuSeconds += await metric(server, "process_cpu_seconds_total");
    if (open) total.updates += await open.close();
  }
  const sent = (records * ROUNDS.length) / 2;
  for (const [name, { ms, cpuSeconds }] of Object.entries(totals)) {
    const cpu = `${((cpuSeconds * 1e6) / sent).toFixed(1)} µs of CPU each`;
    show(`${name} ${viewers} dashboards`, `${Math.round(sent / (ms / 1000))} records/s, ${cpu}`);
  }
  show("  their cost to ingestion", `${(100 * (1 - totals.without.ms / totals.with.ms)).toFixed(1)}%`);
  show("  updates that each got", `${(totals.with.updates / (totals.with.ms / 1000)).toFixed(1)} a second`);
}

function bodiesOf(shop, records) {
  const rounds = Array.from({ length: Math.ceil(records / RECORDS_PER_BODY) }, (_, at) =>
    Object.entries(nextBodies(shop, Math.min(RECORDS_PER_BODY, records - at * RECORDS_PER_BODY)).lines).map(
      ([source, lines]) => [source, Buffer.from(lines.join("\n"))],
    ),
  );
  return rounds.flat();
}

async function load(server, bodies) {
  const queue = bodies.values();
  const sender = async () => {
    for (const [source, body] of queue) await deliver(server, source, body);
  };
  await Promise.all(Array.from({ length: SENDERS }, sender));
  await server.send("cdc", []);
}

if (import.meta.main) {
  const options = new Command()
    .option("--data-dir <folder>", "measure on a copy of this stopped warehouse, not on an empty one")
    .option("--viewers <n>", "open dashboards; 0 shows the noise", Number, 100)
    .option("--records <n>", `records in each of ${ROUNDS.length} rounds`, Number, 1_000_000)
    .parse()
    .opts();
  using scratch = scratchFolder();
  const folder = join(scratch.path, "data");
  if (options.dataDir) cpSync(options.dataDir, folder, { recursive: true });
  await using server = await startProcess({ FRESHET_DATA_DIR: folder });
  await measureDashboards(server, options);
}
