import { expect, test } from "bun:test";
import { seeds } from "../../exactness/random.ts";
import { scratchFolder } from "../../support/warehouse.ts";
import { faultsFor } from "./faults.ts";
import { runGroup } from "./run.ts";

const QUICK =
  /^SIGKILL (before|after|between)|^SIGSTOP before the mark|joins|loses|emptied|(redis|clickhouse) killed/;

for (const seed of seeds(1)) {
  test(`three processes answer as batch SQL does, and as one alone, through faults (SEED=${seed})`, async () => {
    using folder = scratchFolder();
    const faults = faultsFor("clickhouse").filter(({ name }) => QUICK.test(name));
    const plan = { seed, sink: "clickhouse", flavor: "mariadb", faults, count: faults.length };
    expect((await runGroup({ ...plan, folder: folder.path })).wrong).toEqual([]);
  }, 900_000);
}
