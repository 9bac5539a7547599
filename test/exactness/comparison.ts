import { batchDatabase } from "./oracle/database.ts";
import { expanded } from "./oracle/macros.ts";
import { MEASURES } from "./oracle/measures.ts";
import { randomReports } from "./oracle/reports.ts";

const ROWS_SHOWN = 4;

/** Each answer of the warehouse that is not that of batch SQL over the shop, with the rows at fault. */
export async function differences(api, shop, random) {
  using db = batchDatabase(shop);
  await breakVisitorTies(api, db);
  const found = [];
  const compare = (question, actual, sql) => {
    const [ours, theirs] = [db.query(expanded(sql)).all(), actual].map((rows) => rows.map(canonical));
    const [missing, unexpected] = [surplus(ours, theirs), surplus(theirs, ours)];
    if (missing.length || unexpected.length) found.push({ question, missing, unexpected });
  };

  for (const [cube, measures] of Object.entries(MEASURES)) {
    const all = dimensionsOf(db, cube);
    compare(`rows of ${cube}`, await detailRows(api, cube, all), `SELECT ${all.map(selected)} FROM ${cube}`);
    const someWays = [
      [],
      ["time.day", random.pick(all)],
      ["time.hour"],
      random.shuffle(all).slice(0, 2),
      all,
    ];
    for (const dimensions of someWays) {
      const columns = [
        ...dimensions.map(selected),
        ...Object.entries(measures).map(([name, sql]) => `${sql} AS ${name}`),
      ];
      const groups = dimensions.length ? `GROUP BY ${dimensions.map((_, at) => at + 1)}` : "";
      const actual = await api.query(queryOf(cube, dimensions, Object.keys(measures)));
      compare(`${cube} by [${dimensions}]`, actual, `SELECT ${columns} FROM ${cube} ${groups}`);
    }
  }
  for (const { path, sql } of randomReports(random)) compare(path, await api.bi(path), sql);
  return found;
}

const dimensionsOf = (db, cube) =>
  db.query(`SELECT * FROM ${cube}`).columnNames.filter((name) => !name.startsWith("_"));

function selected(dimension) {
  const [, granularity] = dimension.split(".");
  return granularity ? `$${granularity}(time) AS "${dimension}"` : `"${dimension}"`;
}

function queryOf(cube, dimensions, measures) {
  const named = (members) => members.map((member) => `${cube}.${member}`);
  const { plain = [], timed = [] } = Object.groupBy(dimensions, (name) =>
    name.includes(".") ? "timed" : "plain",
  );
  const timeDimensions = timed.map((name) => ({
    dimension: `${cube}.time`,
    granularity: name.split(".")[1],
  }));
  return { measures: named(measures), dimensions: named(plain), timeDimensions };
}

const detailRows = (api, cube, dimensions) =>
  api.query({ ...queryOf(cube, dimensions, []), ungrouped: true });

/** Any of a device's tied first views may stand for its day, so the oracle keeps the warehouse's choice. */
async function breakVisitorTies(api, db) {
  const chosen = new Set((await detailRows(api, "visitors", dimensionsOf(db, "visitors"))).map(canonical));
  const candidates = db.query("SELECT rowid, * FROM visitors").all();
  for (const tied of Map.groupBy(candidates, ({ mid, time }) => `${mid} ${time}`).values()) {
    const kept = tied.find(({ rowid, ...row }) => chosen.has(canonical(row))) ?? tied[0];
    for (const { rowid } of tied)
      if (rowid !== kept.rowid) db.run("DELETE FROM visitors WHERE rowid = ?", [rowid]);
  }
}

/** A row as text, in the terms that SQLite has: no cube in a name, and no times, flags or lists. */
function canonical(row) {
  const fields = Object.entries(row).map(([member, value]) => {
    const name = member.replace(/^(?!time\.)\w+\./, "");
    return `${name}=${JSON.stringify(plainValue(value))}`;
  });
  return fields.sort().join(" ");
}

function plainValue(value) {
  if (typeof value === "boolean") return Number(value);
  if (Array.isArray(value)) return value.toSorted().join();
  return /^\d{4}-.*T.*\+08:00$/.test(value) ? Date.parse(value) : value;
}

/** The first few rows that are more often in one list than in the other. */
function surplus(rows, others) {
  const unmatched = Map.groupBy(others, (row) => row);
  return rows.filter((row) => !unmatched.get(row)?.pop()).slice(0, ROWS_SHOWN);
}
