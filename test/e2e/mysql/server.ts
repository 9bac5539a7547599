// What happens to the server itself, so each make has one of its own here.
import { afterAll, describe, expect, test } from "bun:test";
import { scratchFolder } from "../../support/warehouse.ts";
import { freePort, mysqlFlavors, privateService } from "../support/services.ts";
import { connect, eventually, follow, numbers, openDatabase, SALE, salesModel } from "./support.ts";

const sell = (id) => `INSERT INTO sale VALUES (${id}, ${id}, 'a', NOW())`;
const refusalOf = (url) =>
  follow(url).then(
    (freshet) => freshet[Symbol.asyncDispose](),
    (error) => error.message,
  );

test("a server that is down at the start is named, and its password is not", async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const message = await refusalOf(`mysql://shop:hunter2@${address}/shop`);
  expect(message).toStartWith(`Cannot use MySQL at ${address} (FRESHET_MYSQL_URL): `);
  expect(message).not.toContain("hunter2");
});

/** Leaves only the newest file. One is kept while a reader needs it, or still seems to. */
const purge = (database) =>
  eventually(
    async () => (await database.sql("PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 DAY; SHOW BINARY LOGS"))[1],
    (files) => files.length === 1,
  );

const servers = new Map();
const turns = new Map();
afterAll(() => Promise.all([...servers.values()].map((server) => server.stop())));

/** Tests of one make take turns, and the two makes run side by side. */
function inTurn(flavor, name, work) {
  test.concurrent(name, () => {
    const turn = Promise.resolve(turns.get(flavor)).then(async () => {
      const config = ["--default-time-zone=+09:30", "--binlog-row-metadata=FULL"];
      if (!servers.has(flavor)) servers.set(flavor, await privateService(flavor, { config }));
      await work(servers.get(flavor));
    });
    turns.set(
      flavor,
      turn.catch(() => {}),
    );
    return turn;
  });
}

describe.each(mysqlFlavors())("%s", (flavor) => {
  inTurn(
    flavor,
    "each grant and setting that is in the way is named, and three grants are enough",
    async (server) => {
      await using database = await openDatabase(
        server.url,
        `${SALE}; ${sell(1)}; CREATE USER reader IDENTIFIED BY 'p@ss/word'`,
      );
      const url = database.url.replace(/\/\/.*@/, "//reader:p%40ss%2Fword@");
      expect(await refusalOf(database.url.replace(/\/\/.*@/, "//reader:wrong@"))).toContain("Access denied");
      expect(await refusalOf(`${database.url}x`)).toContain(`no database named ${database.name}x`);
      // Each message is the statement that mends it.
      const granted = [];
      for (let message = await refusalOf(url); message; message = await refusalOf(url)) {
        for (const [statement, privilege] of message.matchAll(/GRANT (.*?) ON \S+ TO 'reader'@'%'/g)) {
          await database.sql(statement);
          granted.push(privilege);
        }
        if (!message.includes("GRANT") || granted.length > 3) throw new Error(message);
      }
      expect(granted).toEqual(["REPLICATION CLIENT", "SELECT", "REPLICATION SLAVE"]);

      await database.sql("SET GLOBAL binlog_format = 'MIXED', GLOBAL binlog_row_image = 'MINIMAL'");
      expect(await refusalOf(url)).toMatch(
        /binlog_format is MIXED: run SET GLOBAL binlog_format = 'ROW'.*binlog_row_image is MINIMAL/,
      );
      await database.sql("SET GLOBAL binlog_format = 'ROW', GLOBAL binlog_row_image = 'FULL'");

      await using freshet = await follow(url);
      await database.sql(sell(2));
      expect(await freshet.sales()).toEqual(["1 100 a", "2 200 a"]);

      const compress =
        flavor === "mysql"
          ? "binlog_transaction_compression = ON"
          : "GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10";
      await database.sql(`SET ${compress}; UPDATE sale SET note = REPEAT('z', 9) WHERE id = 1`);
      expect(await freshet.sales()).toEqual(["1 100 zzzzzzzzz", "2 200 a"]);

      await database.sql("SET GLOBAL binlog_format = 'STATEMENT'");
      await database.sql("DELETE FROM sale WHERE id = 1");
      await eventually(freshet.status, ({ error }) => error?.includes("binlog_format is STATEMENT"));
      await database.sql("SET GLOBAL binlog_format = 'ROW'");
      await eventually(freshet.status, ({ error }) => !error);
      expect(await freshet.sales()).toEqual(["2 200 a"]);
    },
  );

  inTurn(flavor, "TLS is insisted on and checked as the URL asks", async (server) => {
    await using database = await openDatabase(server.url, SALE);
    const refusalWith = (options) => refusalOf(`${database.url}?${options}`);
    if (flavor === "mariadb")
      return expect(await refusalWith("ssl-mode=REQUIRED")).toContain("secure connection");
    // MySQL makes certificates for itself, which name no host.
    const [{ folder }] = await database.sql("SELECT @@datadir AS folder");
    expect(await refusalWith(`ssl-ca=${folder}ca.pem`)).toBeUndefined();
    expect(await refusalWith("ssl-mode=VERIFY_CA")).toContain("certificate");
    expect(await refusalWith(`ssl-mode=VERIFY_IDENTITY&ssl-ca=${folder}ca.pem`)).toMatch(/host/i);
  });

  inTurn(
    flavor,
    "it goes on after a crash of the server, and starts afresh after a purge or a reset",
    async (server) => {
      using folder = scratchFolder();
      const settings = { FRESHET_DATA_DIR: folder.path };
      await using database = await openDatabase(server.url, `${SALE}; ${sell(1)}; ${sell(2)}`);
      {
        await using freshet = await follow(database.url, settings);
        await freshet.sales();
        await server.kill();
        const down = await eventually(
          () => freshet.get("/v1/status"),
          ({ mysql }) => mysql.phase === "connecting",
        );
        expect(down.servers).toMatchObject([
          { server: "MySQL", state: "down", error: expect.stringContaining("FRESHET_MYSQL_URL") },
        ]);
        expect((await freshet.post("/v1/mysql/verify")).status).toBe(503);
        expect((await freshet.meta()).warnings).toEqual([expect.stringContaining("not connected to MySQL")]);
        await server.start();
        await database.sql(sell(3));
        await eventually(freshet.status, ({ phase }) => phase === "following");
        expect(await freshet.sales()).toEqual(["1 100 a", "2 200 a", "3 300 a"]);
        expect((await freshet.logged("sale")).map(({ type }) => type)).toEqual([
          "snapshot",
          "snapshot",
          "insert",
        ]);
      }

      await database.sql("DELETE FROM sale WHERE id = 1; UPDATE sale SET note = 'purged'; FLUSH BINARY LOGS");
      await purge(database);
      {
        await using freshet = await follow(database.url, settings);
        expect(await freshet.sales()).toEqual(["2 200 purged", "3 300 purged"]);
        expect((await freshet.status()).warnings).toEqual([
          expect.stringMatching(/was purged.*binlog_expire_logs_seconds/),
        ]);
      }

      // The new positions are lower than the old, or the same.
      const reset = flavor === "mysql" ? "RESET BINARY LOGS AND GTIDS" : "RESET MASTER";
      for (const [note, padding] of [
        ["reset", 0],
        ["twice", 30],
      ]) {
        await database.sql(
          `DELETE FROM sale WHERE id = 2; DO SLEEP(1); ${reset}; ${"UPDATE sale SET amount = amount + 1;".repeat(padding)} UPDATE sale SET note = '${note}', amount = 3`,
        );
        await using freshet = await follow(database.url, settings);
        expect(await freshet.sales()).toEqual([`3 300 ${note}`]);
        expect((await freshet.status()).warnings).toEqual([expect.stringContaining("The binlog was reset")]);
      }
    },
  );
});

inTurn(
  "mariadb",
  "a replica is read once it logs what it replicates, and can take its primary's place",
  async () => {
    await using started = new AsyncDisposableStack();
    const open = async (...config) =>
      started.adopt(await privateService("mariadb", { config }), (server) => server.stop());
    const primary = await open();
    const silent = await open("--server-id=2");
    const replica = await open("--server-id=3", "--log-slave-updates");
    const { port, username, password } = new URL(primary.url);
    for (const { url } of [silent, replica]) {
      using connection = await connect(url);
      await connection.sql(`CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = ${port}, MASTER_USER = '${username}',
      MASTER_PASSWORD = '${password}'; START SLAVE`);
    }
    const database = await openDatabase(primary.url, `${SALE}; ${sell(1)}; ${sell(2)}`);
    await eventually(
      () => refusalOf(`${silent.url}/${database.name}`),
      (message) => message?.includes("put log_slave_updates = ON"),
    );

    using folder = scratchFolder();
    const settings = { FRESHET_DATA_DIR: folder.path };
    {
      await using freshet = await follow(database.url, settings);
      await freshet.sales();
    }
    await database.sql("DELETE FROM sale WHERE id = 1");
    await eventually(
      () => refusalOf(`${replica.url}/${database.name}`),
      (message) => !message,
    );
    await using freshet = await follow(`${replica.url}/${database.name}`, settings);
    await database.sql(sell(3));
    await eventually(
      () => freshet.sales().catch(() => []),
      (sales) => `${sales}` === "2 200 a,3 300 a",
    );
    expect((await freshet.status()).warnings[0]).toContain("no longer server_id 1, but server_id 3");
  },
);

inTurn("mariadb", "a binlog that is off, or that leaves the database out, is named", async () => {
  for (const [flag, advice] of [
    ["--skip-log-bin", "log_bin is OFF"],
    ["--binlog-do-db=other", "add binlog_do_db = "],
  ]) {
    const server = await privateService("mariadb", { config: [flag] });
    try {
      expect(await refusalOf((await openDatabase(server.url, SALE)).url)).toContain(advice);
    } finally {
      await server.stop();
    }
  }
});

inTurn(
  "mariadb",
  "a snapshot outlives a purge, takes no lock, and goes on from its last chunk",
  async (server) => {
    using folder = scratchFolder();
    const settings = { FRESHET_DATA_DIR: folder.path };
    await using database = await openDatabase(server.url, SALE);
    {
      await using freshet = await follow(database.url, settings);
      await freshet.sales();
      await database.sql(
        `SET sql_log_bin = 0; INSERT INTO sale SELECT n, 1, 'a', NOW() FROM ${numbers(3000)}`,
      );
      // The log takes the binlog's records, and of the snapshot's only the first chunk.
      const { intake } = freshet.freshet.warehouse;
      const take = intake.takeRecords.bind(intake);
      const stall = Promise.withResolvers();
      let chunks = 0;
      intake.takeRecords = (arrival, slices) =>
        arrival.origin.endsWith(".sale") && chunks++ > 0 ? stall.promise : take(arrival, slices);
      await freshet.post("/v1/mysql/snapshot?table=sale");
      await eventually(() => chunks > 1);
      await database.sql(`DELETE FROM sale WHERE id IN (1, 2999); ALTER TABLE sale ADD extra INT FIRST, ALGORITHM = COPY;
      UPDATE sale SET note = 'b' WHERE id IN (2, 3000); FLUSH BINARY LOGS`);
      const [{ File }] = await database.sql("SHOW MASTER STATUS");
      const { snapshots } = await eventually(freshet.status, ({ position }) => position.startsWith(File));
      expect(snapshots.sale.rows).toBe(1000);
      await purge(database);
      stall.reject(new Error("The disk is full"));
    }
    await using freshet = await follow(database.url, settings);
    const sales = await freshet.sales();
    expect([sales.length, sales[0], sales.at(-1)]).toEqual([2998, "2 100 b", "3000 100 b"]);
    expect((await freshet.logged("sale")).filter(({ type }) => type === "snapshot")).toHaveLength(2999);
    expect((await freshet.status()).warnings).toEqual([]);
  },
);

inTurn("mariadb", "a table that is no longer granted keeps its rows", async (server) => {
  await using database = await openDatabase(server.url, `${SALE}; ${sell(1)}`);
  await database.sql(
    "CREATE USER lapsed; GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO lapsed; GRANT SELECT ON sale TO lapsed",
  );
  await using freshet = await follow(database.url.replace(/\/\/.*@/, "//lapsed@"));
  await freshet.sales();
  await database.sql(`REVOKE SELECT ON sale FROM lapsed; ALTER TABLE sale COMMENT 'hidden'; ${sell(2)}`);
  await eventually(freshet.status, ({ snapshots }) =>
    snapshots.sale?.error?.includes("SELECT command denied"),
  );
  expect(await freshet.stored(salesModel().tables[0])).toContainEqual(expect.objectContaining({ id: "1" }));
  await database.sql("GRANT SELECT ON sale TO lapsed; ALTER TABLE sale COMMENT 'shown'");
  await eventually(freshet.status, ({ phase }) => phase === "following");
  expect(await freshet.sales()).toEqual(["1 100 a", "2 200 a"]);
});
