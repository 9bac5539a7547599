// What open dashboards cost ingestion: bun test/bench/dashboards.ts --help
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { todayPaths, USUAL_CHOICES } from "../../api/dashboard/web/today/paths.ts";
import { simulateShop } from "../../modules/commerce/mod.ts";
import { RUNTIMES, startProcess } from "../support/process.ts";
import { scratchFolder } from "../support/warehouse.ts";
import { nextBodies, START_MS } from "./input.ts";
import { deliver, show, timed } from "./measure.ts";

const SENDERS = 4;
const RECORDS_PER_BODY = 10_000;
const WARM_UP_RECORDS = 200_000;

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

/**
 * Sends the same day of records to two copies of a stopped warehouse at once, of which one has viewers of that day.
 * Each has a core to itself. Taking turns would not do: a machine's speed drifts by more than the viewers cost.
 */
export async function measureDashboards(dataDir, { viewers, records }) {
  await using held = new AsyncDisposableStack();
  const start = async (core) => {
    const folder = join(held.use(scratchFolder()).path, "data");
    if (dataDir) cpSync(dataDir, folder, { recursive: true });
    const runtime = ["taskset", "--cpu-list", `${core}`, ...RUNTIMES.bun];
    return held.use(await startProcess({ FRESHET_DATA_DIR: folder }, { runtime }));
  };
  const servers = [await start(0), await start(1)];
  const [watched] = servers;
  const newest = async () =>
    Object.values((await watched.get("/v1/status")).watermarks)
      .sort()
      .at(-1);
  const shop = simulateShop({
    seed: 99,
    startMs: Date.parse(await newest()) || START_MS,
    recordsPerDay: WARM_UP_RECORDS + records,
    users: 100_000,
    devices: 200_000,
    skus: 10_000,
    displaysPerPage: 1,
  });
  const [warmUp, bodies] = [bodiesOf(shop, WARM_UP_RECORDS), bodiesOf(shop, records)];
  await Promise.all(servers.map((server) => load(server, warmUp)));

  const open = await openDashboards(watched.url, viewers, (await newest()).slice(0, 16));
  const [withMs, withoutMs] = await Promise.all(servers.map((server) => timed(() => load(server, bodies))));
  const updates = await open.close();
  const rate = (ms) => `${Math.round(records / (ms / 1000))} records/s on one core`;
  show(`with ${viewers} dashboards`, rate(withMs));
  show("with none", rate(withoutMs));
  show("  their cost to ingestion", `${(100 * (1 - withoutMs / withMs)).toFixed(1)}%`);
  show("  updates that each got", `${(updates / (withMs / 1000)).toFixed(1)} a second`);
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
    .option("--records <n>", "records to send", Number, 1_500_000)
    .parse()
    .opts();
  await measureDashboards(options.dataDir, options);
}
