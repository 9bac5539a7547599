import { Database } from "bun:sqlite";
import { KEYWORDS } from "../app-log.ts";
import { TABLES, typesOf } from "../schema.ts";
import cubes from "./cubes.sql" with { type: "text" };
import { expanded } from "./macros.ts";

const SQL_TYPES = { id: "TEXT", text: "TEXT", date: "TEXT", integer: "INT", money: "INT", time: "INT" };

/** The source tables as they ended, every version of the dimensions, the log, and the cubes over them. */
export function batchDatabase({ changes, records }) {
  const db = new Database();
  const changesOf = Object.groupBy(changes, ({ table }) => table);
  for (const [table, { isDimension }] of Object.entries(TABLES)) {
    const types = { ...typesOf(table), ...(isDimension && { since: "time", until: "time" }) };
    const columns = Object.keys(types);
    db.run(`CREATE TABLE ${table} (${columns.map((column) => `${column} ${SQL_TYPES[types[column]]}`)})`);
    db.run(`CREATE INDEX ${table}_id ON ${table} (id)`);
    const insert = db.query(`INSERT INTO ${table} VALUES (${columns.map(() => "?")})`);
    const own = changesOf[table] ?? [];
    const rows = isDimension ? versions(own) : finalRows(own, { keepsDeleted: table === "cart_info" });
    for (const row of rows) insert.run(...columns.map((column) => row[column] ?? null));
  }
  db.run("CREATE TABLE applog (record TEXT)");
  for (const record of records) db.query("INSERT INTO applog VALUES (?)").run(JSON.stringify(record));
  db.run("CREATE TABLE keywords (typed TEXT, keyword TEXT, words TEXT)");
  for (const [typed, keyword] of Object.entries(KEYWORDS)) {
    db.run("INSERT INTO keywords VALUES (?, ?, ?)", [typed, keyword, JSON.stringify(keyword.split(" "))]);
  }
  db.run(expanded(cubes));
  return db;
}

function finalRows(changes, { keepsDeleted }) {
  const rows = new Map();
  for (const { before, after } of changes) {
    if (before && !keepsDeleted) rows.delete(before.id);
    if (after) rows.set(after.id, after);
  }
  return rows.values();
}

/** A second's last image is its version. The first reaches back for ever, and a delete ends none. */
function versions(changes) {
  const written = changes.filter(({ after }) => after);
  return [...Map.groupBy(written, ({ after }) => after.id).values()].flatMap((own) => {
    const bySecond = [...new Map(own.map(({ time, after }) => [time, after]))];
    return bySecond.map(([time, row], at) => ({
      ...row,
      since: at ? time : 0,
      until: bySecond[at + 1]?.[0],
    }));
  });
}
