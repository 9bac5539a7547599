import { expect, test } from "bun:test";
import { appendFileSync, chmodSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { readSettings } from "../api/settings/settings.ts";
import { RUNTIMES, startProcess } from "./support/process.ts";
import { insert, order, page } from "./support/records.ts";
import { openWarehouse, scratchFolder } from "./support/warehouse.ts";

const lines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

test.each(Object.keys(RUNTIMES))(
  "followed files reach queries across a kill and a rotation: %s",
  async (name) => {
    using folder = scratchFolder();
    const [log, changes] = [join(folder.path, "app", "app.log"), join(folder.path, "maxwell.json")];
    const settings = {
      FRESHET_DATA_DIR: join(folder.path, "data"),
      FRESHET_TAIL: `applog=${folder.path}/app/*.{log,txt}, cdc=${changes}`,
    };
    const reaches = async (server, cube, count) => {
      while ((await server.rows(cube, ["count"]))[0][0] < count) await Bun.sleep(20);
      expect(await server.rows(cube, ["count"])).toEqual([[count]]);
    };
    {
      await using server = await startProcess(settings, { runtime: RUNTIMES[name] });
      mkdirSync(join(folder.path, "app"));
      appendFileSync(log, lines([page("a"), page("b")]));
      appendFileSync(changes, lines([insert("order_info", order(1))]));
      await reaches(server, "page_views", 2);
      await reaches(server, "orders", 1);
    }
    appendFileSync(log, `oops\n${lines([page("c")])}`);
    renameSync(log, `${log}.1`);
    appendFileSync(log, lines([page("d")]));
    await using server = await startProcess(settings, { runtime: RUNTIMES[name] });
    await reaches(server, "page_views", 4);
    await server.send("cdc", []);
    expect(await server.get("/v1/dead-letters")).toMatchObject([
      { origin: `${log}.1`, line: 3, record: "oops" },
    ]);
    expect((await server.get("/v1/status")).tail).toMatchObject([
      { source: "applog", files: 2, bytes_behind: 0, errors: {} },
      { source: "cdc", pattern: changes, files: 1 },
    ]);
    expect(await server.stop()).toMatchObject({ code: 0, stderr: "" });
  },
);

test("a file that may not be read shows in the status, and is read once it may", async () => {
  using folder = scratchFolder();
  const log = join(folder.path, "app.log");
  appendFileSync(log, lines([page("a")]), { mode: 0 });
  // Root reads any file, unless it gives that up.
  const humbly = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
  await using server = await startProcess(
    { FRESHET_DATA_DIR: join(folder.path, "data"), FRESHET_TAIL: `applog=${folder.path}/*.log` },
    { runtime: [...humbly, ...RUNTIMES.bun] },
  );
  const errors = async () => (await server.get("/v1/status")).tail[0].errors;
  while (!(await errors())[log]) await Bun.sleep(20);
  expect((await errors())[log]).toBe("This user may not read it");
  chmodSync(log, 0o600);
  while ((await server.rows("page_views", ["count"]))[0][0] === 0 || (await errors())[log])
    await Bun.sleep(20);
  expect((await server.stop()).stdout + server.output.stderr).toContain(`Cannot follow ${log}`);
});

test("a setting that cannot work is refused at the start", async () => {
  expect(() => readSettings({ FRESHET_TAIL: "/var/log/*.log" })).toThrow(
    "FRESHET_TAIL must be a source and its files",
  );
  await expect(openWarehouse({ FRESHET_TAIL: "aplog=*.log" })).rejects.toThrow("Did you mean applog?");
  await expect(openWarehouse({ FRESHET_TAIL: `applog=${import.meta.dirname}` })).rejects.toThrow(
    "name its files",
  );
});
