import { connect } from "../../e2e/mysql/support.ts";
import { MOMENTS } from "../../exactness/calendar.ts";
import { DATABASE, decimal, wallClock, written } from "../../exactness/envelopes/images.ts";
import { typesOf } from "../../exactness/schema.ts";

/** These are changed in MySQL, and reach the group through whichever process leads it. */
export const DATABASE_TABLES = ["payment_info", "favor_info"];

const SQL_TYPES = { id: "BIGINT", text: "VARCHAR(20)", money: "DECIMAL(16, 2)", time: "DATETIME" };
const LAST = { id: "1", create_time: MOMENTS[0] };

export async function createDatabases(url) {
  using connection = await connect(`${url}/${DATABASE}`);
  for (const table of DATABASE_TABLES) {
    const columns = Object.entries(typesOf(table)).map(([name, type]) => `${name} ${SQL_TYPES[type]}`);
    await connection.sql(`CREATE TABLE ${table} (${columns}, PRIMARY KEY (id))`);
  }
  await connection.sql("CREATE DATABASE control");
}

/** The shop's changes to those tables, and a last one that shows how far the binlog has been read. */
export function databaseChanges(shop) {
  shop.changes.push({ table: "favor_info", time: MOMENTS.at(-1), before: null, after: LAST });
  return shop.changes.filter(({ table }) => DATABASE_TABLES.includes(table));
}

export const showsLastChange = async (api) =>
  (await api.rows("favorites", [], ["favorite_id"])).flat().includes(LAST.id);

/** One transaction, which is safe to repeat. */
export async function commit(url, changes) {
  using connection = await connect(`${url}/${DATABASE}`);
  await connection.sql("BEGIN");
  for (const { table, before, after } of changes) {
    if (before && before.id !== after?.id)
      await connection.sql(`DELETE FROM ${table} WHERE id = ${before.id}`);
    if (after)
      await connection.sql(`REPLACE ${table} SET ?`, [
        written(table, after, { money: decimal, time: wallClock }),
      ]);
  }
  await connection.sql("COMMIT");
}
