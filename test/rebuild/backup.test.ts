import { expect, test } from "bun:test";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { restore } from "../../api/backup/restore.ts";
import { requireEmbedded } from "../../api/backup/take.ts";
import { readSettings } from "../../api/settings/settings.ts";
import { insert } from "../support/records.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";
import { ask, BRANCHES, bank, correction, payments, totals, until } from "./bank.ts";

async function backUp(api, folder) {
  const response = await api.post(`/v1/backup?${new URLSearchParams({ folder })}`);
  if (!response.ok) return (await response.json()).error;
  return until(() => api.get("/v1/backup").then((status) => status.state !== "running" && status));
}

const cards = (from, count) => Array.from({ length: count }, (_, at) => insert("cards", { id: from + at }));

test("a backup taken under load, of a trimmed log, has all that was acknowledged and goes on from there", async () => {
  using folder = scratchFolder();
  const [backup, model] = [join(folder.path, "backup"), bank(folder.path)];
  const open = (name) =>
    openWarehouse({
      FRESHET_DATA_DIR: join(folder.path, name),
      FRESHET_MODEL: model,
      FRESHET_LOG_RETENTION: "0s",
    });
  await using api = await open("data");
  await api.send("db", [...BRANCHES, ...payments(1, 1000), ...cards(1, 50)]);
  await api.put("/v1/routes/cards", { kind: "dimension" });
  for (const { runner, parts } of api.freshet.warehouse.generations.toReversed()) {
    await runner.save();
    await parts.log.release(runner.taken.position);
  }
  let [sent, isDone] = [1000, false];
  const load = (async () => {
    for (; !isDone; sent += 50)
      await api.post(
        "/v1/ingest/db",
        payments(sent + 1, 50)
          .map((record) => JSON.stringify(record))
          .join("\n"),
      );
  })();
  await until(() => sent > 2000);
  const before = sent;
  expect(await backUp(api, backup)).toMatchObject({ state: "done" });
  isDone = true;
  await load;
  expect(existsSync(join(backup, "data", "log", "0000000000000000.log"))).toBe(false);
  const modes = ["", ...readdirSync(backup, { recursive: true })].map(
    (name) => statSync(join(backup, name)).mode & 0o77,
  );
  expect(new Set(modes)).toEqual(new Set([0]));

  await restore(backup, join(folder.path, "restored"), false);
  await using restored = await open("restored");
  expect((await ask(restored, "count")).values[0]).toBeWithin(before, sent + 1);
  expect(await restored.rows("cards", ["count"])).toEqual([[50]]);
  // Repeats and corrections count once only if the state came too.
  for (const own of [api, restored]) await own.send("db", [...payments(1, sent), correction(7)]);
  expect(await totals(restored)).toEqual(await totals(api));
});

test("neither a backup nor a restore overwrites anything, and a restore takes only a whole backup", async () => {
  using folder = scratchFolder();
  const [data, backup, copy] = ["data", "backup", "copy"].map((name) => join(folder.path, name));
  const open = () => openWarehouse({ FRESHET_DATA_DIR: data, FRESHET_MODEL: bank(folder.path) });
  {
    await using api = await open();
    await api.send("db", payments(1, 10));
    mkdirSync(join(backup, `unfinished-${api.freshet.folder.id}`, "log"), { recursive: true });
    expect(await backUp(api, backup)).toMatchObject({ state: "done" });
    await api.send("db", payments(11, 10));
    expect((await backUp(api, backup)).message).toContain("is not empty");
    expect((await backUp(api, join(data, "within"))).message).toContain("within the data folder");
    expect((await backUp(api, "backup")).message).toContain("absolute");
    await expect(restore(backup, data, true)).rejects.toThrow("Another Freshet is using");
  }
  const held = readdirSync(data);
  await expect(restore(backup, data, false)).rejects.toThrow("add --replace");
  const segment = join(copy, "data", "log", "0000000000000000.log");
  for (const [damage, message] of [
    [() => rmSync(join(copy, "backup.json")), "never finished"],
    [() => rmSync(segment), "is missing"],
    [() => writeFileSync(segment, readFileSync(segment).reverse()), "is not as it was written"],
  ]) {
    cpSync(backup, copy, { recursive: true });
    damage();
    await expect(restore(copy, data, true)).rejects.toThrow(message);
    expect(readdirSync(data)).toEqual(held);
  }

  const fresh = join(folder.path, "fresh");
  mkdirSync(join(fresh, "unverified"), { recursive: true });
  await expect(openWarehouse({ FRESHET_DATA_DIR: fresh })).rejects.toThrow("was cut short");
  mkdirSync(join(data, "restoring"));
  await expect(open()).rejects.toThrow("was cut short");
  const { aside } = await restore(backup, data, true);
  await using restored = await open();
  expect((await ask(restored, "count")).values).toEqual([10]);
  await using replaced = await openWarehouse({ FRESHET_DATA_DIR: aside, FRESHET_MODEL: bank(folder.path) });
  expect((await ask(replaced, "count")).values).toEqual([20]);
});

test("a backup is refused when parts are on servers", () => {
  const settings = readSettings({ FRESHET_REDIS_URL: "redis://127.0.0.1:6379", FRESHET_SINK: "clickhouse" });
  expect(() => requireEmbedded(settings)).toThrow("the state is in Redis and the tables are in clickhouse");
});
