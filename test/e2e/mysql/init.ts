import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { loadModel } from "../../../api/wiring/load-model.ts";
import { runFreshet } from "../../support/process.ts";
import { scratchFolder } from "../../support/warehouse.ts";
import { mysqlFlavors, service } from "../support/services.ts";
import { follow, numbers, openDatabase } from "./support.ts";

const SHOP = `
  CREATE TABLE \`Sale.Lines\` (
    orderId BIGINT, line INT, price DECIMAL(12, 4), weight DOUBLE, serial BIGINT, state ENUM('new', 'paid'),
    sold TIMESTAMP NULL, due DATE, scan BLOB, note TEXT, PRIMARY KEY (orderId, line));
  INSERT INTO \`Sale.Lines\` SELECT 1334880787384459265, n, 0.0125, 1.5, n, 'paid', NOW(), NULL, 'x', '' FROM ${numbers(1500)};
  UPDATE \`Sale.Lines\` SET weight = 1e0 / 3, serial = 9007199254740993, note = 'ask SECRET@example.com' WHERE line = 1500;
  CREATE TABLE users (email VARCHAR(50) PRIMARY KEY, handle INT NOT NULL UNIQUE, \`home.phone\` TEXT, city TEXT) CHARSET utf8mb4;
  INSERT INTO users VALUES ('SECRET', 7, 'SECRET', '北京');
  CREATE TABLE unkeyed (id INT, n INT);
  INSERT INTO unkeyed VALUES (1, 5), (2, 5);
  CREATE TABLE logins (password TEXT, n INT);
  INSERT INTO logins VALUES ('SECRET', 1);
  CREATE TABLE planned (id INT PRIMARY KEY, fee DECIMAL(8, 2), created DATETIME)`;

describe.each(mysqlFlavors())("%s", (flavor) => {
  test.concurrent("a drafted model takes every row of its database, and logs nothing personal", async () => {
    await using database = await openDatabase((await service(flavor)).url, SHOP);
    using folder = scratchFolder();
    const path = join(folder.path, "model.ts");
    const { code, stdout, stderr } = await runFreshet(["init", database.url, "--out", path]).exited;
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(stdout).toMatch(/logins: 1 row\n.*password.*\n.*no cube/);
    expect(stdout).not.toContain(database.url);

    await using shop = await follow(database.url, {}, await loadModel(path));
    await database.sql("INSERT INTO planned VALUES (1, 2.50, '2024-03-05 10:00:00')");
    expect(await shop.verify()).toMatchObject({ ok: true });
    expect(await shop.rows("sale_lines", ["count", "sum_price"], ["order_id"])).toEqual([
      ["1334880787384459265", 1500, 18.75],
    ]);
    expect((await shop.rows("sale_lines", ["sum_weight"]))[0][0]).toBeCloseTo(1499 * 1.5 + 1 / 3, 6);
    expect(await shop.rows("users", ["count"], ["handle", "city"])).toEqual([[7, "北京", 1]]);
    expect(await shop.rows("unkeyed", ["sum_n"])).toEqual([[10]]);
    expect(await shop.rows("planned", ["sum_fee"], ["time"])).toEqual([["2024-03-05T10:00:00+00:00", 2.5]]);
    const logged = JSON.stringify(await Promise.all(["Sale.Lines", "users", "logins"].map(shop.logged)));
    expect([logged.includes("北京"), logged.includes("SECRET")]).toEqual([true, false]);
  });
});
