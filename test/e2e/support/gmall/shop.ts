import { setTimeout as sleep } from "node:timers/promises";
import { createConnection } from "mysql2/promise";
import { randomFrom } from "../../../exactness/random.ts";
import { freshNamespace } from "../services.ts";
import { dimensionRows } from "./catalog.ts";
import { QUESTIONS } from "./questions.ts";
import schema from "./schema.sql" with { type: "text" };
import { happenings } from "./workload.ts";

const CATCH_UP_MS_MAX = 120_000;
const ROWS_SHOWN = 4;

/**
 * A new gmall database on a real server, for `await using`. It has a past that is in no binlog, so only a
 * snapshot can tell of it, and it lacks a third of its dimension rows until `addLateDimensions`.
 */
export async function openShop(serverUrl, seed = 1) {
  const database = freshNamespace();
  const random = randomFrom(seed);
  const options = { multipleStatements: true, decimalNumbers: true, allowPublicKeyRetrieval: true };
  const connection = await createConnection({ uri: serverUrl, ...options });
  const sql = async (statement, values = []) => (await connection.query(statement, values))[0];
  const { usual, corrections } = happenings(sql, random);
  const { early, late } = Object.groupBy(dimensionRows(random), ({ row }) => (row.id % 3 ? "early" : "late"));

  async function add(rows) {
    for (const { table, row } of rows) await sql(`INSERT INTO ${table} SET ?`, [row]);
  }

  /** Runs transactions, of which a few are rolled back. */
  async function work(transactions) {
    for (let done = 0; done < transactions; done++) {
      await sql("BEGIN");
      await random.pick(random.chance(0.25) ? corrections : usual)();
      await sql(random.chance(0.03) ? "ROLLBACK" : "COMMIT");
    }
  }

  /** Each question that the API answers otherwise than SQL on this database, with the rows at fault. */
  async function differences(api) {
    const found = [];
    for (const { name, ask, sql: statement } of QUESTIONS) {
      const [expected, actual] = [await sql({ sql: statement, rowsAsArray: true }), await ask(api)].map(
        numbered,
      );
      const [missing, unexpected] = [expected.difference(actual), actual.difference(expected)].map((rows) =>
        [...rows].slice(0, ROWS_SHOWN),
      );
      if (missing.length || unexpected.length) found.push({ name, missing, unexpected });
    }
    return found;
  }

  await sql(`CREATE DATABASE ${database}; USE ${database}; ${schema}`);
  await sql("SET sql_log_bin = 0");
  await add(early);
  await work(100);
  await sql("SET sql_log_bin = 1");

  return {
    database,
    url: `${serverUrl}/${database}`,
    tables: Array.from(schema.matchAll(/CREATE TABLE (\w+)/g), ([, table]) => table),
    sql,
    work,
    addLateDimensions: () => add(late),
    differences,
    /** The differences that remain once the warehouse has had ample time to catch up. */
    async lastingDifferences(api) {
      const deadline = Date.now() + CATCH_UP_MS_MAX;
      for (;;) {
        const found = await differences(api);
        if (found.length === 0 || Date.now() > deadline) return found;
        await sleep(500);
      }
    },
    async [Symbol.asyncDispose]() {
      await sql(`DROP DATABASE ${database}`).finally(() => connection.end());
    },
  };
}

/** Rows as a set of texts, in which a repeated row differs from its first. */
function numbered(rows) {
  const alike = Map.groupBy(rows, (row) => JSON.stringify(row));
  return new Set([...alike].flatMap(([text, copies]) => copies.map((_, at) => `${text} #${at + 1}`)));
}
