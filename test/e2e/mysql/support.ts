import { setTimeout as sleep } from "node:timers/promises";
import { createConnection } from "mysql2/promise";
import { changeSource, cube, id, model, money, table, text, time } from "../../../modules/model/mod.ts";
import { wholeTable } from "../../../modules/query/mod.ts";
import { openWarehouse } from "../../support/warehouse.ts";
import { freshNamespace } from "../support/services.ts";

export const db = changeSource("db", { secrets: ["sale*.card"] });

const columns = { id: id(), amount: money(), note: text(), sold: time() };
const sales = table("dwd_sale", {
  grain: "one row per sale",
  time: "sold",
  from: db.table("sale", { key: "id", columns }),
});

/** Reads the table that `SALE` creates. */
export const salesModel = (tables = []) =>
  model({
    timezone: "Asia/Shanghai",
    tables: [sales, ...tables],
    cubes: [cube("sales", sales, { dimensions: [], measures: {} })],
  });

export const SALE =
  "CREATE TABLE sale (id INT PRIMARY KEY, amount DECIMAL(10, 2), note VARCHAR(50), sold DATETIME)";

export async function connect(url) {
  const connection = await createConnection({
    uri: url,
    multipleStatements: true,
    allowPublicKeyRetrieval: true,
  });
  // A test may kill the server.
  connection.on("error", () => {});
  return {
    sql: async (statement, values) => (await connection.query(statement, values))[0],
    [Symbol.dispose]: () => connection.destroy(),
  };
}

/** A new database, for `await using`. Each call of `sql` is a session of its own. */
export async function openDatabase(serverUrl, setUp) {
  const name = freshNamespace();
  const url = `${serverUrl}/${name}`;
  const run = async (at, statement, values) => {
    using connection = await connect(at);
    return await connection.sql(statement, values);
  };
  await run(serverUrl, `CREATE DATABASE ${name}; USE ${name}; ${setUp}`);
  return {
    name,
    url,
    sql: (statement, values) => run(url, statement, values),
    [Symbol.asyncDispose]: () => run(serverUrl, `DROP DATABASE IF EXISTS ${name}`),
  };
}

/** A warehouse in this process that follows a database, for `await using`. */
export async function follow(url, settings = {}, declared = salesModel()) {
  const api = await openWarehouse(
    { FRESHET_MYSQL_URL: url, FRESHET_LOG_LEVEL: "silent", ...settings },
    declared,
  );
  const { warehouse, extensions } = api.freshet;
  try {
    for (const extension of extensions) await extension.start?.();
  } catch (error) {
    await api[Symbol.asyncDispose]();
    throw error;
  }
  const status = async () => (await api.get("/v1/status")).mysql;
  const verify = async () => {
    const { data, error } = await (await api.post("/v1/mysql/verify")).json();
    if (error) throw new Error(error.message);
    return data;
  };
  const stored = (table) => warehouse.parts.sink.query(wholeTable(table, warehouse.parts.zone));

  /** Every row that the collector has logged for a table, with the type of its message. */
  async function logged(name) {
    const { entries } = await warehouse.parts.log.read(
      {},
      { bytesMax: Infinity, until: await warehouse.parts.log.end() },
    );
    return entries
      .flatMap(({ records }) => records.map((record) => JSON.parse(record)))
      .flatMap(({ table, type, data }) => (table === name ? data.map((row) => ({ type, row })) : []));
  }

  return {
    ...api,
    status,
    verify,
    logged,
    meta: async () => (await (await api.post("/v1/query", '{"measures": ["sales.count"]}')).json()).meta,
    stored,
    /** The sales as `id amount note`, once the warehouse has caught up and agrees with the database. */
    async sales() {
      const report = await verify();
      if (!report.ok)
        throw new Error(`They differ: ${JSON.stringify(report.tables.map((one) => one.differences))}`);
      return (await stored(sales))
        .sort((a, b) => a.id - b.id)
        .map(({ id, amount, note }) => `${id} ${amount} ${note}`);
    },
  };
}

/** What `read` gives once that passes the test. */
export async function eventually(read, passes = Boolean) {
  const deadline = Date.now() + 120_000;
  for (;;) {
    const value = await read();
    if (passes(value)) return value;
    if (Date.now() > deadline) throw new Error(`Still ${JSON.stringify(value)}`);
    await sleep(50);
  }
}

/** A table `n` of the numbers from 1. */
export const numbers = (count) =>
  `(WITH digits AS (${Array.from({ length: 10 }, (_, digit) => `SELECT ${digit} AS d`).join(" UNION ")}),
    n AS (SELECT 1 + ${Array.from(`${count - 1}`, (_, place) => `d${place}.d * ${10 ** place}`).join(" + ")} AS n
          FROM ${Array.from(`${count - 1}`, (_, place) => `digits d${place}`).join(", ")})
    SELECT n FROM n WHERE n <= ${count}) AS n`;
