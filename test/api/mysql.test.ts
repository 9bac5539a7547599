import { expect, test } from "bun:test";
import { readSettings } from "../../api/settings/settings.ts";
import { runFreshet } from "../support/process.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";

const addressOf = (url) => readSettings({ FRESHET_MYSQL_URL: url }).mysql.address;

test("the URL gives the address, and a wrong one is refused without being quoted", () => {
  expect(addressOf("mariadb://shop:p%40ss@[::1]/my%20shop?ssl-ca=/ca.pem")).toEqual({
    host: "::1",
    port: 3306,
    user: "shop",
    password: "p@ss",
    database: "my shop",
    sslMode: "VERIFY_CA",
    sslCa: "/ca.pem",
  });
  for (const [url, advice] of [
    ["mysql://shop:hunter2@db", "must end in the name of the database"],
    ["mysql://shop:hunter2@db/shop?ssl=true", "takes only ssl-ca, and ssl-mode"],
    ["mysql://shop:hunter2/x@db/shop", "percent-encoded"],
  ]) {
    expect(() => addressOf(url)).toThrow(advice);
    expect(() => addressOf(url)).not.toThrow("hunter2");
  }
});

test("a later epoch wins over higher positions, and a read over the changes before its place", async () => {
  const message = (type, total_amount, epoch, file, offset, row) => ({
    database: "shop",
    table: "order_info",
    type,
    ts: 1709611200000,
    data: [{ id: 1, total_amount, create_time: "2024-03-05 12:00:00" }],
    binlog: { epoch, file, offset, row },
  });
  const history = [
    message("update", "1.00", 1709611200, 900, 5001, 0),
    message("snapshot", "2.00", 1709611201, 1, 300, 1709611201000),
    message("update", "3.00", 1709611201, 1, 301, 0),
    message("snapshot", "4.00", 1709611201, 1, 700, 1709611201000),
  ];
  await using shop = await openWarehouse();
  for (const [at, newest] of history.entries()) {
    await shop.send("cdc", [newest, ...history.slice(0, at)]);
    expect(await shop.rows("orders", ["amount"])).toEqual([[at + 1]]);
  }
  const { errors } = await shop.send("cdc", [history[0], message("update", "5.00", "soon", 1, 1, 1)]);
  expect(errors).toMatchObject([{ reason: expect.stringContaining("binlog.epoch must be a whole number") }]);
});

test("a warehouse that reads another database is not mixed with this one", async () => {
  await using shop = await openWarehouse({
    FRESHET_MYSQL_URL: "mysql://user@127.0.0.1/shop",
    FRESHET_DATABASES: "shop,outlet",
  });
  const starts = shop.freshet.extensions.map(async (extension) => extension.start?.());
  await expect(Promise.all(starts)).rejects.toThrow("set FRESHET_DATABASES=shop");
});

test("verify says what it needs when there is no database", async () => {
  using folder = scratchFolder();
  const { code, stderr } = await runFreshet(["verify"], { FRESHET_DATA_DIR: folder.path }).exited;
  expect([code, stderr]).toEqual([1, expect.stringContaining("set FRESHET_MYSQL_URL")]);
});
