import { expect, test } from "bun:test";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { RUNTIMES, runFreshet, startProcess } from "./support/process.ts";
import { scratchFolder } from "./support/warehouse.ts";

const SHOP = [
  "simulate",
  "--start",
  "2024-03-05",
  "--records-per-day",
  "8000",
  "--users",
  "300",
  "--devices",
  "400",
];
const succeed = async (args, settings, runtime) => {
  const { code, stdout, stderr } = await runFreshet(args, settings, runtime).exited;
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return stdout;
};

test("commands work with the server stopped and with it running, past its admin token", async () => {
  using folder = scratchFolder();
  const settings = { FRESHET_DATA_DIR: folder.path };
  const ask = ["query", "top/brands?date=2024-03-05&limit=3", "--format", "csv"];
  await succeed(SHOP, settings);
  const offline = await succeed(ask, settings);
  expect(offline.trim().split("\n")).toHaveLength(4);

  await using server = await startProcess({ ...settings, FRESHET_ADMIN_TOKEN: "s3cret" });
  await succeed(SHOP, settings);
  expect(await succeed(ask, settings)).toBe(offline);
  expect(await succeed(["query", '{"measures": ["provinces.count"]}'], settings)).toMatch(
    /provinces\.count[\s\S]* 34 /,
  );
  expect(statSync(join(folder.path, "owner.json")).mode & 0o777).toBe(0o600);
  expect(await runFreshet(["query", "top/brand"], settings).exited).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Did you mean top/brands?"),
  });
  expect(await server.stop()).toMatchObject({ code: 0, stderr: "" });
});

test("a host that others can reach is refused without a token", async () => {
  using folder = scratchFolder();
  const { code, stderr } = await runFreshet(["serve"], {
    FRESHET_DATA_DIR: folder.path,
    FRESHET_HOST: "0.0.0.0",
  }).exited;
  expect([code, stderr]).toEqual([1, expect.stringContaining("set FRESHET_ADMIN_TOKEN")]);
});

test("the demo opens with history, keeps streaming, and leaves the real data folder alone", async () => {
  using folder = scratchFolder();
  const dataDir = join(folder.path, "real");
  await using demo = await startProcess(
    { FRESHET_DATA_DIR: dataDir, TMPDIR: folder.path },
    { args: ["demo", "--days", "1"] },
  );
  expect((await demo.bi("overview?date=yesterday"))[0].orders).toBeGreaterThan(100);
  const { batches } = await demo.get("/v1/status");
  while ((await demo.get("/v1/status")).batches === batches) await Bun.sleep(100);
  expect((await demo.stop("SIGINT")).code).toBe(0);
  expect(existsSync(dataDir)).toBe(false);
});

test("Deno gives the same answers as Bun, and each carries on in the other's data folder", async () => {
  using input = scratchFolder();
  using shared = scratchFolder();
  using fresh = scratchFolder();
  await succeed([...SHOP, "--out", input.path], {}, RUNTIMES.deno);
  const answersAfterLoading = async (runtime, folder) => {
    await using server = await startProcess(
      { FRESHET_DATA_DIR: folder.path, TZ: "America/Lima" },
      { runtime },
    );
    for (const source of ["applog", "cdc"]) {
      const response = await server.post(
        `/v1/ingest/${source}?wait=true`,
        Bun.gzipSync(readFileSync(join(input.path, `${source}.ndjson`))),
      );
      expect(await response.json()).toMatchObject({ rejected: 0 });
    }
    const { reports } = await server.get("/v1/meta");
    const answers = await Promise.all(reports.map(({ path }) => server.get(`${path}?date=2024-03-05`)));
    expect(await server.stop()).toMatchObject({ code: 0, stderr: "" });
    return answers;
  };
  const onBun = await answersAfterLoading(RUNTIMES.bun, shared);
  expect(onBun[0][0].page_views).toBeGreaterThan(1000);
  expect(await answersAfterLoading(RUNTIMES.deno, shared)).toEqual(onBun);
  expect(await answersAfterLoading(RUNTIMES.deno, fresh)).toEqual(onBun);
  expect(await answersAfterLoading(RUNTIMES.bun, fresh)).toEqual(onBun);
});
