import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { todayPaths, USUAL_CHOICES } from "../../api/dashboard/web/today/paths.ts";
import { RUNTIMES } from "../support/process.ts";
import { historyFolder } from "./history.ts";
import { bodiesOf, MONTH, wallClock } from "./input.ts";
import { newestMs, sendAll, shopAfter } from "./load.ts";
import { perSecond, show, showTable, timed } from "./measure.ts";

const VIEWERS = 100;

/**
 * Opens viewers of the Today page as it was at `minute`, such as 2026-03-02T12:00, and resolves once each has every answer.
 * Like the page, each moves its comparison on once a minute. `close` gives how many updates a viewer got after that.
 */
async function openDashboards(url, count, minute) {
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
      return updates / count;
    },
  };
}

/**
 * Sends the same records to the history and to a copy of it at once, of which one has viewers.
 * Each has a core to itself. Taking turns would not do: a machine's speed drifts by more than the viewers cost.
 */
export async function dashboards(bench) {
  const history = await historyFolder(bench);
  using copy = bench.scratch();
  cpSync(history, copy.path, { recursive: true });
  const start = (folder, core) =>
    bench.start({ FRESHET_DATA_DIR: folder }, ["taskset", "--cpu-list", core, ...RUNTIMES[bench.runtime]]);
  await using watched = await start(history, "0");
  await using unwatched = await start(copy.path, "1");
  const { shop } = await shopAfter(watched, bench.sized(MONTH));
  const records = bench.scaled(1_500_000);
  const [warmUp, bodies] = [records / 8, records].map((count) => [...bodiesOf(shop, count)]);
  const sendBoth = (some) =>
    Promise.all([watched, unwatched].map((server) => timed(() => sendAll(server, some))));
  await sendBoth(warmUp);

  const minute = wallClock(await newestMs(watched))
    .replace(" ", "T")
    .slice(0, 16);
  const open = await openDashboards(watched.url, VIEWERS, minute);
  const [withMs, withoutMs] = await sendBoth(bodies);
  const updates = await open.close();
  await watched.stop();
  showTable("Dashboards, on one core");
  show(`With ${VIEWERS} viewers`, perSecond(records, withMs));
  show("With none", perSecond(records, withoutMs));
  show("Their cost to ingestion", `${(100 * (1 - withoutMs / withMs)).toFixed(1)}%`);
  show("Updates that each got", `${(updates / (withMs / 1000)).toFixed(1)} a second`);
}
