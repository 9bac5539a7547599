import { describe, expect, test } from "bun:test";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readSettings } from "../../api/settings/settings.ts";
import { insert, line, order, page } from "../support/records.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";

test("status and metrics tell how far the stream has come", async () => {
  await using shop = await openWarehouse();
  await shop.send("applog", [page("a"), page("b", "2099-01-01 00:00:00"), "oops"]);
  expect(await shop.get("/v1/status")).toMatchObject({
    lag_seconds: 0,
    lag_records: 0,
    dead_letters: 1,
    tables: {
      dwd_traffic_page_view: { rows_written: 2 },
      dwd_trade_order: { rows_written: 0, written_at: null },
    },
    watermarks: { applog: "2024-03-05T12:00:00+08:00" },
  });
  const metrics = (await (await shop.request("/metrics")).text()).split("\n");
  expect(metrics).toContain('freshet_received_total{origin="applog"} 2');
  expect(metrics).toContain('freshet_rows_written_total{table="dwd_traffic_page_view"} 2');
  expect(metrics).toContain("freshet_dead_letters 1");
});

test("an unknown path or method is an error in the usual form", async () => {
  await using shop = await openWarehouse();
  await expect(shop.put("/v1/query")).resolves.toEqual({
    error: {
      code: "method_not_allowed",
      message: expect.stringContaining("There is no PUT /v1/query. Did you mean"),
    },
  });
  await expect(shop.get("/v1/stats")).rejects.toThrow(
    "404 There is no GET /v1/stats. Did you mean GET /v1/status?",
  );
});

test("a setting that cannot be used is named", () => {
  expect(() => readSettings({ FRESHET_LOG_RETENTION: "30 days" })).toThrow(
    "FRESHET_LOG_RETENTION must be forever, or",
  );
  expect(() => readSettings({ FRESHET_TIMEZONE: "Shanghai" })).toThrow(
    "FRESHET_TIMEZONE must be an IANA time zone",
  );
  expect(readSettings({ FRESHET_LOG_RETENTION: "2d", FRESHET_PORT: "" })).toMatchObject({
    logRetentionMs: 172_800_000,
    port: 4700,
  });
});

describe("the data folder", () => {
  const fill = async (settings) => {
    await using shop = await openWarehouse(settings);
    await shop.send("cdc", [insert("order_info", order(1)), insert("order_detail", line(1, 1))]);
    await shop.send("cdc", [insert("user_info", { id: 1, gender: "F" })]);
  };

  test.each(["generation-1", "generation-1/state", "generation-1/tables.duckdb"])(
    "a lost %s is rebuilt from the log",
    async (part) => {
      using folder = scratchFolder();
      await fill({ FRESHET_DATA_DIR: folder.path });
      rmSync(join(folder.path, part), { recursive: true });
      await using shop = await openWarehouse({ FRESHET_DATA_DIR: folder.path });
      await shop.send("cdc", [insert("order_detail", line(2, 1))]);
      expect(await shop.rows("order_lines", ["count", "amount"], ["gender"])).toEqual([["F", 2, 20]]);
    },
  );

  test("naming another source database rebuilds the tables from its rows alone", async () => {
    using folder = scratchFolder();
    {
      await using shop = await openWarehouse({ FRESHET_DATA_DIR: folder.path });
      await shop.send("cdc", [
        insert("order_info", order(1), { database: "test" }),
        insert("order_info", order(2)),
      ]);
    }
    await using shop = await openWarehouse({ FRESHET_DATA_DIR: folder.path, FRESHET_DATABASES: "shop" });
    expect(await shop.rows("orders", [], ["order_id"])).toEqual([["2"]]);
  });

  test("it refuses a second process, another time zone, a newer format and a lost log", async () => {
    using folder = scratchFolder();
    const settings = { FRESHET_DATA_DIR: folder.path };
    await fill({ ...settings, FRESHET_TIMEZONE: "Europe/Paris" });
    {
      await using shop = await openWarehouse(settings);
      expect((await shop.get("/v1/meta")).timezone).toBe("Europe/Paris");
      await expect(openWarehouse(settings)).rejects.toThrow("Another Freshet is using");
    }
    await expect(openWarehouse({ ...settings, FRESHET_TIMEZONE: "UTC" })).rejects.toThrow(
      "was read in Europe/Paris",
    );
    rmSync(join(folder.path, "log"), { recursive: true });
    await expect(openWarehouse(settings)).rejects.toThrow("3 records that the log has lost");
    const manifest = join(folder.path, "manifest.json");
    writeFileSync(manifest, readFileSync(manifest, "utf8").replace('"format": 1', '"format": 99'));
    await expect(openWarehouse(settings)).rejects.toThrow("has format 99");
  });
});
