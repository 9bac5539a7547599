import { describe, expect, test } from "bun:test";
import { RUNTIMES, runFreshet, startProcess } from "../../support/process.ts";
import { scratchFolder } from "../../support/warehouse.ts";
import { openShop } from "../support/gmall/shop.ts";
import { mysqlFlavors, service } from "../support/services.ts";
import { connect, eventually, numbers } from "./support.ts";

const FAVORITES = 20_000;

describe.each(mysqlFlavors())("%s", (flavor) => {
  test.concurrent("a busy shop is followed through kills and an ALTER, and verify finds a row changed behind its back", async () => {
    using folder = scratchFolder();
    await using shop = await openShop((await service(flavor)).url);
    using other = await connect(shop.url);
    await other.sql(`CREATE TABLE favor_info (id INT PRIMARY KEY, user_id INT, sku_id INT, create_time DATETIME);
      INSERT INTO favor_info
      SELECT n, 1 + n % 7, 1 + n % 5, '2020-01-01' + INTERVAL n MINUTE FROM ${numbers(FAVORITES)};
      CREATE TABLE archive (id INT PRIMARY KEY); INSERT INTO archive SELECT n FROM ${numbers(FAVORITES)}`);
    // The host's zone is neither the server's nor the model's.
    const settings = {
      FRESHET_MYSQL_URL: shop.url,
      FRESHET_DATA_DIR: folder.path,
      TZ: "America/Los_Angeles",
    };
    const run = (...args) => runFreshet(args, settings).exited;
    const statusOf = (server) => async () => (await server.get("/v1/status")).mysql;
    let isOpen = true;
    const working = (async () => {
      for (; isOpen; await Bun.sleep(20)) await shop.work(1);
    })();

    try {
      {
        // While the last table is locked, the snapshot cannot end.
        await other.sql("LOCK TABLES archive WRITE");
        await using server = await startProcess(settings);
        const status = await eventually(
          () => server.get("/v1/status"),
          ({ received }) => received["cdc/favor_info"] > 500,
        );
        expect(status.mysql.phase).toBe("snapshot");
        await server.stop("SIGKILL");
        await other.sql("UNLOCK TABLES");
      }
      {
        await using server = await startProcess(settings, { runtime: RUNTIMES.deno });
        const { position } = await eventually(statusOf(server), ({ phase }) => phase === "following");
        await other.sql("FLUSH BINARY LOGS; ALTER TABLE order_detail ADD gift_note VARCHAR(50) AFTER sku_id");
        await eventually(
          statusOf(server),
          (status) => status.position.split(":")[0] !== position.split(":")[0],
        );
        await server.stop("SIGKILL");
      }
      await other.sql("ALTER TABLE order_detail DROP gift_note, MODIFY create_time DATETIME FIRST");
      await using server = await startProcess(settings);
      expect(await run("verify")).toMatchObject({ code: 0, stdout: expect.stringContaining("agrees") });
      isOpen = false;
      await working;
      await shop.addLateDimensions();
      expect(await shop.lastingDifferences(server)).toEqual([]);
      const status = await server.get("/v1/status");
      expect(status).toMatchObject({ dead_letters: 0, mysql: { phase: "following", warnings: [] } });
      expect(status.unknown_tables[`${shop.database}.archive`]).toBeGreaterThanOrEqual(FAVORITES);
      expect(await server.stop()).toMatchObject({ code: 0, stderr: expect.not.stringContaining("MySQL") });
    } finally {
      isOpen = false;
      await working;
    }

    // With no server running, verify catches up by itself.
    const [{ id }] = await shop.sql("SELECT MIN(id) AS id FROM order_info");
    await shop.work(5);
    await shop.sql(
      `SET sql_log_bin = 0; UPDATE order_info SET total_amount = total_amount + 0.01 WHERE id = ${id}`,
    );
    const failed = await runFreshet(["verify", "order_info", "order_detail"], settings, RUNTIMES.deno).exited;
    expect(failed.code).toBe(1);
    expect(failed.stdout.match(/^order_.*/gm)).toEqual([
      expect.stringContaining(`order_info (dwd_trade_order) id=${id}: total_amount is`),
    ]);
    expect(await run("snapshot", "order_info")).toMatchObject({ code: 0 });
    expect(await run("verify", "order_info")).toMatchObject({ code: 0 });
  });
});
