import { expect, test } from "bun:test";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RUNTIMES, runFreshet, startProcess } from "../support/process.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";
import { ask, BRANCHES, bank, CHANGED, correction, payments } from "./bank.ts";

const COUNT = 12_000;
const RECORDS = [
  ...payments(1, COUNT),
  ...BRANCHES,
  ...Array.from({ length: 100 }, (_, at) => correction(97 * at + 1)),
];
const LATE = payments(COUNT + 1, 100);

const everyRow = (api) => api.rows("payments", ["amount", "large", "fee"], ["id", "city"]);

test("a rebuild that is killed midway ends equal to a fresh load, and so does its restored backup", async () => {
  using folder = scratchFolder();
  const [data, backup, restored] = ["data", "backup", "restored"].map((name) => join(folder.path, name));
  const changed = { FRESHET_DATA_DIR: data, FRESHET_MODEL: bank(folder.path, CHANGED) };
  const load = async (settings, records) => {
    const api = await openWarehouse(settings);
    for (let at = 0; at < records.length; at += 2000) await api.send("db", records.slice(at, at + 2000));
    return api;
  };
  await (await load({ ...changed, FRESHET_MODEL: bank(folder.path) }, RECORDS))[Symbol.asyncDispose]();
  await using fresh = await load({ FRESHET_MODEL: changed.FRESHET_MODEL }, [...RECORDS, ...LATE]);
  const expected = await everyRow(fresh);

  {
    await using server = await startProcess({ ...changed, FRESHET_REBUILD: "manual" });
    expect(server.output.stderr).toContain("dwd_payment.fee is new. dwd_payment.large has changed");
    await server.send("db", LATE);
    expect(await ask(server, "count")).toMatchObject({ values: [COUNT], meta: { outdated: true } });
    writeFileSync(join(folder.path, "trap-11000"), "");
    await server.post("/v1/rebuild");
    expect(await server.exited).toMatchObject({ code: null });
  }
  expect(readdirSync(data).filter((name) => name.startsWith("generation-"))).toHaveLength(2);
  expect(await runFreshet(["rebuild"], changed, RUNTIMES.deno).exited).toMatchObject({ code: 0 });
  expect(readdirSync(data).filter((name) => name.startsWith("generation-"))).toHaveLength(1);

  {
    await using server = await startProcess(changed);
    expect(server.output.stderr).toBe("");
    expect(await everyRow(server)).toEqual(expected);
    const edited = await runFreshet(["rebuild"], { ...changed, FRESHET_MODEL: bank(folder.path) }).exited;
    expect(edited.stderr).toContain("The server was started with another model");
    expect(await runFreshet(["backup", backup], changed).exited).toMatchObject({ code: 0 });
  }
  expect(await runFreshet(["restore", backup], { FRESHET_DATA_DIR: restored }).exited).toMatchObject({
    code: 0,
  });
  await using copy = await openWarehouse({ ...changed, FRESHET_DATA_DIR: restored });
  expect(await everyRow(copy)).toEqual(expected);
});
