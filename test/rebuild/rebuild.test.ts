import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";
import {
  ask,
  BRANCHES,
  bank,
  CHANGED,
  correction,
  KIT,
  payment,
  payments,
  rebuild,
  totals,
  writeModel,
} from "./bank.ts";

const MANUAL = { FRESHET_REBUILD: "manual" };
const BRIEF = { FRESHET_LOG_RETENTION: "0s" };

function site() {
  const folder = scratchFolder();
  const data = join(folder.path, "data");
  const open = (edition = {}, settings = {}) =>
    openWarehouse({
      FRESHET_DATA_DIR: data,
      FRESHET_MODEL: bank(folder.path, edition),
      FRESHET_LOG_LEVEL: "silent",
      ...settings,
    });
  return {
    ...folder,
    open,
    generations: () => readdirSync(data).filter((name) => name.startsWith("generation-")),
    /** With amounts from 1 to 999 and one of 0, of which 500 are large. */
    async fill(settings = {}) {
      await using api = await open({}, settings);
      await api.send("db", [...BRANCHES, ...payments(1, 1000)]);
      await Bun.sleep(5);
    },
  };
}

test("after a change the old tables answer as outdated and input goes on, until a rebuild", async () => {
  using at = site();
  await at.fill();
  {
    await using api = await at.open(CHANGED, MANUAL);
    expect(await api.get("/v1/status")).toMatchObject({
      outdated: true,
      rebuild: { state: "needed", changes: ["dwd_payment.fee is new", "dwd_payment.large has changed"] },
    });
    const receipt = await api.send("db", [payment(1999)]);
    expect(receipt).toMatchObject({ accepted: 1, warnings: [expect.stringContaining("freshet rebuild")] });
    expect(await ask(api, "count", "large")).toMatchObject({ values: [1000, 500], meta: { outdated: true } });
    expect((await ask(api, "count")).meta.lag_seconds).toBeGreaterThan(0);
    const csv = await api.post("/v1/query?format=csv", JSON.stringify({ measures: ["payments.count"] }));
    expect(csv.headers.get("Freshet-Outdated")).toBe("true");
    expect(await ask(api, "fee")).toMatchObject({
      status: 409,
      error: { code: "outdated", message: expect.stringMatching(/dwd_payment\.fee.*freshet rebuild/) },
    });

    expect(await rebuild(api)).toMatchObject({ state: "idle", changes: [] });
    const answer = await ask(api, "count", "large", "fee");
    expect(answer.values).toEqual([1001, 101, 3007]);
    expect(answer.meta).not.toHaveProperty("outdated");
    await api.send("db", [correction(1)]);
    expect((await ask(api, "large")).values).toEqual([102]);
  }
  expect(at.generations()).toEqual(["generation-2"]);
});

test("a small warehouse is rebuilt before it answers, and the last generation is there to go back to", async () => {
  using at = site();
  await at.fill();
  for (const [edition, id, large, generations] of [
    [CHANGED, 1950, 101, [1, 2]],
    [{}, 1600, 502, [1, 2]],
    [{ large: 990 }, 1995, 11, [1, 3]],
  ]) {
    {
      await using api = await at.open(edition);
      expect((await ask(api, "count")).meta).toEqual({ timezone: "UTC", lag_seconds: 0, warnings: [] });
      await api.send("db", [payment(id)]);
      expect((await ask(api, "large")).values).toEqual([large]);
    }
    expect(at.generations().sort()).toEqual(generations.map((number) => `generation-${number}`));
  }
});

test("through rebuilds under load, each answer has all that was waited for and nothing twice", async () => {
  using at = site();
  await at.fill();
  await using api = await at.open();
  let [sent, waited, isDone] = [1000, 1000, false];
  const send = async () => {
    while (!isDone) {
      sent += 20;
      await api.send("db", payments(sent - 19, 20));
      waited = sent;
    }
  };
  const read = async () => {
    while (!isDone) {
      const least = waited;
      const { values, meta } = await ask(api, "count");
      expect(values[0]).toBeWithin(least, sent + 1);
      expect(meta).not.toHaveProperty("outdated");
    }
  };
  const load = Promise.all([send(), read()]);
  for (let round = 0; round < 2; round++) expect(await rebuild(api)).toMatchObject({ state: "idle" });
  isDone = true;
  await load;
  expect((await ask(api, "count")).values).toEqual([sent]);
});

test("without the log's beginning a rebuild is refused, and the old model finds all as it was", async () => {
  using at = site();
  await at.fill(BRIEF);
  {
    await using api = await at.open(CHANGED, BRIEF);
    await api.send("db", [payment(1999)]);
    const refusal = { state: "failed", error: expect.stringContaining("no longer has 1003 of the records") };
    expect((await api.get("/v1/status")).rebuild).toMatchObject(refusal);
    expect(await rebuild(api)).toMatchObject(refusal);
    expect(await rebuild(api, "keep-rows")).toMatchObject({ code: "rebuild_refused" });
    expect(await ask(api, "count")).toMatchObject({ values: [1000], meta: { outdated: true } });
  }
  expect(at.generations()).toEqual(["generation-1"]);
  await using api = await at.open({}, BRIEF);
  expect((await ask(api, "count", "large")).values).toEqual([1001, 501]);
  expect(await rebuild(api)).toMatchObject({ state: "failed" });
  expect((await totals(api)).map(([city]) => city)).toEqual(["Lima", "Oslo", "Pune"]);
});

test("an earlier generation that retention has left behind is refused, and the later one stays whole", async () => {
  using at = site();
  await at.fill();
  {
    await using api = await at.open(CHANGED, BRIEF);
    await api.send("db", [payment(1999)]);
    await Bun.sleep(5);
  }
  await using api = await at.open();
  expect((await api.get("/v1/status")).rebuild.error).toMatch(/retention.*Nothing was changed/);
  expect(await ask(api, "count")).toMatchObject({ values: [1001], meta: { outdated: true } });
});

test("a partial rebuild takes what is left, and the tables with the rest are never freed", async () => {
  using at = site();
  await at.fill(BRIEF);
  {
    await using api = await at.open(CHANGED);
    await api.send("db", [payment(1999)]);
    expect(await rebuild(api, "partial")).toMatchObject({ state: "idle" });
    expect(await rebuild(api)).toMatchObject({ state: "idle" });
    expect((await ask(api, "count", "fee")).values).toEqual([1, 4]);
  }
  await using api = await at.open();
  expect((await ask(api, "count", "large")).values).toEqual([1001, 501]);
});

test("rows can be kept under changed rules, which then apply to what comes", async () => {
  using at = site();
  await at.fill(BRIEF);
  {
    await using api = await at.open({ large: 900 });
    await api.send("db", [payment(1600)]);
    expect(await rebuild(api, "keep-rows")).toMatchObject({ state: "idle" });
    await api.send("db", [payment(1950)]);
  }
  await using api = await at.open({ large: 900 });
  expect(await ask(api, "count", "large")).toMatchObject({ values: [1002, 501], meta: { warnings: [] } });
});

const commerceWith = (folder, options) =>
  writeModel(folder, {
    "model.ts": `import { changeSource, extend, id, table } from ${KIT};
      import { commerce } from "freshet/commerce";
      const cards = (secrets) => table("dim_card", {
        grain: "one row per card",
        from: changeSource("bank", { secrets }).table("cards", { key: "id", columns: { id: id() } }),
      });
      export default extend(commerce, ${options});`,
  });

test("the commerce model takes the place of one's own only when it is named", async () => {
  using at = site();
  const start = async (path) => (await at.open({}, { FRESHET_MODEL: path }))[Symbol.asyncDispose]();
  await at.fill();
  await expect(start("")).rejects.toThrow(`last ran ${bank(at.path)}, but FRESHET_MODEL is not set`);
  expect(at.generations()).toEqual(["generation-1"]);
  await start(commerceWith(at.path, '{ tables: [cards(["pin"])] }'));
  await expect(start("")).rejects.toThrow("FRESHET_MODEL is not set");
  await start(commerceWith(at.path, "{ tables: [cards([])] }"));
  await start("");
});

test("a folder with no records takes the next model and its time zone", async () => {
  using at = site();
  await (await at.open({}, { FRESHET_MODEL: "" }))[Symbol.asyncDispose]();
  await using api = await at.open({}, MANUAL);
  expect(await api.get("/v1/status")).toMatchObject({ outdated: false, rebuild: { state: "idle" } });
  expect((await api.get("/v1/meta")).timezone).toBe("UTC");
});
