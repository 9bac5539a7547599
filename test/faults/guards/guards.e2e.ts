// What one process must survive, in short. guards.faults.ts has the rest.
import { describe, test } from "bun:test";
import { seeds } from "../../exactness/random.ts";
import { fullDisk } from "./full-disk.ts";
import { hoardedBodies } from "./limits.ts";
import { stopWhileBusy } from "./shutdown.ts";
import { STRAINS } from "./strains.ts";
import { TEARS, tornWrites } from "./torn-writes.ts";
import { straining, survive } from "./trial.ts";

const strains = straining(...Object.values(STRAINS), hoardedBodies);

describe.each(seeds(1))("SEED=%d", (seed) => {
  test.concurrent("a full disk under each part", () => fullDisk(seed));
  test.concurrent("a torn write in each part, each strain that callers can cause, and SIGTERM", () =>
    survive(seed, [tornWrites(TEARS["ending in zeros"]), strains, stopWhileBusy]));
});
