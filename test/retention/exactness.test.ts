import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { DAY_MS, HOUR_MS } from "../../modules/calendar/mod.ts";
import { randomFrom, seeds, times } from "../exactness/random.ts";
import { maxwell } from "../support/records.ts";
import { cafe, TABLES } from "./cafe.ts";
import { Clocked } from "./clocked.ts";

const SCHEMA = `CREATE TABLE guests (id TEXT PRIMARY KEY, rank, at); CREATE TABLE bills (id TEXT PRIMARY KEY, guest TEXT, tip, at);
  CREATE TABLE items (id TEXT PRIMARY KEY, bill TEXT, price); CREATE TABLE tabs (id TEXT PRIMARY KEY, guest TEXT, owed, at);
  CREATE TABLE door (guest TEXT, at)`;
const FIGURES = { guests: "rank", bills: "tip", items: "price", tabs: "owed" };

/** Writes to the database, and gives the records that tell of it. */
function writer(db, random) {
  let [lastId, second] = [0, 0];
  const idsIn = (table) => db.query(`SELECT id FROM ${table} ORDER BY rowid`).values().flat();
  const put = (table, row) =>
    db.run(
      `INSERT OR REPLACE INTO ${table} (${Object.keys(row)}) VALUES (${Object.keys(row).fill("?")})`,
      Object.values(row),
    );
  const someTime = (nowMs) => nowMs - random.between(0, random.chance(0.2) ? 120 : 12) * HOUR_MS;
  const guest = () => `${random.between(1, 8)}`;
  const bill = () => random.pick([...idsIn("bills").slice(-6), "0"]);

  return {
    visit(nowMs) {
      const row = { guest: guest(), at: someTime(nowMs) };
      put("door", row);
      return [row];
    },
    change(nowMs) {
      const table = random.pick(["guests", "bills", "bills", "items", "items", "items", "tabs"]);
      second = Math.max(second + 1, nowMs / 1000);
      const tell = (type, data, old) => [maxwell(table, type, data, { ts: second, old })];
      const id =
        table === "guests"
          ? guest()
          : random.chance(0.5)
            ? `${++lastId}`
            : random.pick([...idsIn(table), `${++lastId}`]);
      const row = db.query(`SELECT * FROM ${table} WHERE id = ?`).get(id);
      const figure = { [FIGURES[table]]: random.between(1, 9) };
      if (!row) {
        const at =
          table === "bills" && random.chance(0.1) ? random.pick([null, Date.UTC(2099, 0)]) : someTime(nowMs);
        const rest = { guests: { at }, items: { bill: bill() } }[table] ?? { guest: guest(), at };
        put(table, { id, ...figure, ...rest });
        return tell("insert", { id, ...figure, ...rest });
      }
      const isMinimal = random.chance(0.4);
      if (random.chance(0.25)) {
        db.run(`DELETE FROM ${table} WHERE id = ?`, [id]);
        return tell("delete", isMinimal ? { id } : row);
      }
      const moved = { items: { bill: bill() }, tabs: { at: nowMs } }[table];
      const changed = { ...figure, ...(!isMinimal && random.chance(0.3) && moved) };
      put(table, { ...row, ...changed });
      const old = Object.fromEntries(Object.keys(changed).map((name) => [name, row[name]]));
      return tell("update", { ...(isMinimal ? { id } : row), ...changed }, old);
    },
  };
}

test.each(seeds(2))("the retained rows are those of plain SQL, with seed %d", async (seed) => {
  const random = randomFrom(seed);
  using db = new Database();
  db.run(SCHEMA);
  const { visit, change } = writer(db, random);
  const sent = { db: [], door: [] };
  await using warehouse = await Clocked.open(cafe());

  for (let round = 0; round < 12; round++) {
    const { nowMs } = warehouse;
    for (const [source, make] of [
      ["db", change],
      ["door", visit],
    ]) {
      const fresh = times(source === "db" ? 30 : 6, () => make(nowMs)).flat();
      sent[source].push(...fresh);
      // Items move between bills, so one that is sent again from before the horizon could return to its earlier bill.
      const repeats = times(5, () => random.pick(sent[source])).filter(
        ({ table, ts }) => table !== "items" || 1000 * ts > nowMs - 2 * DAY_MS,
      );
      const records = random.shuffle([...fresh, ...repeats]);
      await warehouse.send(source, records.slice(0, 15));
      if (records.length > 15) await warehouse.send(source, records.slice(15));
    }
    const days = random.pick([0, 1, 1, 1, 2]);
    if (random.chance(0.7)) await warehouse.pass(days);
    else {
      // The sweep is left under way.
      warehouse.nowMs += days * DAY_MS;
      for (let pages = random.between(0, 6); pages > 0; pages--) await warehouse.warehouse.runner.save();
    }
    if (random.chance(0.25)) await warehouse.restart({ crash: random.chance(0.7), wipe: random.chance(0.2) });

    for (const [name, [kept, , sql]] of Object.entries(TABLES)) {
      const horizonMs = (Math.floor(warehouse.nowMs / DAY_MS) - kept) * DAY_MS;
      const query = db.query(sql);
      const expected = query.values().filter((row) => (row.at(-1) ?? Infinity) >= horizonMs);
      expect({ round, [name]: await warehouse.values(name, query.columnNames) }).toEqual({
        round,
        [name]: expected,
      });
    }
  }
});
