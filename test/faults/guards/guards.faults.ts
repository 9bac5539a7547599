// What one process must survive, beyond the short run of guards.e2e.ts.
import { describe, test } from "bun:test";
import { service } from "../../e2e/support/services.ts";
import { seeds } from "../../exactness/random.ts";
import { RUNTIMES } from "../../support/process.ts";
import { fullDisk } from "./full-disk.ts";
import { fuzzRows } from "./fuzz.ts";
import { hoardedBodies } from "./limits.ts";
import { tenfoldLoad } from "./overload.ts";
import { runawaysToTheirLimits } from "./runaways.ts";
import { stopWhileBusy, stopWithEndlessRequests, stopWithServerAway } from "./shutdown.ts";
import { silentSender, slowReaders } from "./slow-peers.ts";
import { STRAINS } from "./strains.ts";
import { TEARS, tornWrites } from "./torn-writes.ts";
import { straining, survive } from "./trial.ts";
import { wildDatesUnderRetention } from "./wild-dates.ts";

const SERVERS = {
  redis: (url) => ({ FRESHET_REDIS_URL: url }),
  clickhouse: (url) => ({ FRESHET_SINK: "clickhouse", FRESHET_SINK_URL: url }),
};
const largeExport = (url, random) => slowReaders(url, random, 32);

describe.each(seeds(1))("SEED=%d", (seed) => {
  test("ten times more input than it can take", () => tenfoldLoad(seed, 12));
  test("damaged rows and queries", () => fuzzRows(seed, 600));
  test("wild dates under a retention", () => wildDatesUnderRetention(seed));
  test("each kind of torn write", () => survive(seed, Object.values(TEARS).map(tornWrites)));
  test("statements that meet each limit", () =>
    survive(seed, [straining(runawaysToTheirLimits)], { settings: { FRESHET_SINK_MEMORY_MB: "128" } }));

  // These mostly wait for a time limit.
  test.concurrent("a silent sender, slow readers of much, and SIGTERM with requests that never end", () =>
    survive(seed, [straining(silentSender, largeExport), stopWithEndlessRequests]));
  for (const [name, settingsFor] of Object.entries(SERVERS))
    test.concurrent.each(["down", "hung"])(`SIGTERM while ${name} is %s`, async (mode) =>
      stopWithServerAway(seed, (await service(name)).url, settingsFor, mode),
    );

  describe("on Deno", () => {
    const runtime = RUNTIMES.deno;
    const strains = straining(...Object.values(STRAINS), hoardedBodies);
    test("a full disk under each part", () => fullDisk(seed, runtime));
    test("each strain that callers can cause, and SIGTERM", () =>
      survive(seed, [strains, stopWhileBusy, stopWithEndlessRequests], { runtime }));
  });
});
