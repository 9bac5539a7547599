import { scratchDatabase } from "../../../test/e2e/support/clickhouse.ts";
import { service } from "../../../test/e2e/support/services.ts";
import { sharedContract } from "../shared.contract.ts";

const { url } = await service("clickhouse");

const after = (statement) => (database, write) => write().then(() => database.sql(statement));

sharedContract(url, () => scratchDatabase(url), {
  "the database": after("DROP DATABASE db SYNC"),
  "a table": after("DROP TABLE db._things_a SYNC"),
  "a table's rows": after("TRUNCATE TABLE db._things_a"),
  async "the latest batches"({ sql }, write) {
    const tables = ["__journal_a", "_things_a"];
    for (const table of tables) await sql(`CREATE TABLE db.old${table} CLONE AS db.${table}`);
    await write();
    for (const table of tables) await sql(`EXCHANGE TABLES db.old${table} AND db.${table}`);
  },
});
