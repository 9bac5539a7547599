// A model with each kind of step, and the same tables in SQL.
import { changeSource, date, eventSource, id, integer, model, table, time } from "../../modules/model/mod.ts";

const db = changeSource("db");
const source = (name, columns) => db.table(name, { key: "id", columns: { id: id(), ...columns } });
const guests = source("guests", { rank: integer(), at: time() });
const bills = source("bills", { guest: id(), tip: integer(), at: time() });
const items = source("items", { bill: id(), price: integer() });
const tabs = source("tabs", { guest: id(), owed: integer(), at: time() });
const all = eventSource("door", { columns: { guest: id(), at: time() } }).records();
const visits = all.select({ guest: "guest", at: "at" });
const onDay = (compute) => visits.derive({ period: date().from(compute) });

const total = integer().from((own) => own.reduce((sum, { price }) => sum + price, 0));
const daily = onDay(({ at }, calendar) => calendar.dayOf(at)).dedup({
  by: ["period", "guest"],
  orderBy: "at",
});
const lastVisits = visits.dedup({ by: "guest", orderBy: "at", keep: "last" });

/** Each has its days, its stream, and its rows in the order of its key. */
export const TABLES = {
  guests: [2, guests, "SELECT id, rank, at FROM guests ORDER BY id + 0"],
  bills: [
    3,
    bills
      .gather(items, { by: "bill", take: { total } })
      .leftJoin(guests, { on: "guest", take: { rank: "rank" } }),
    `SELECT b.id, tip, (SELECT coalesce(sum(price), 0) FROM items WHERE bill = b.id) total, rank, b.at
      FROM bills b LEFT JOIN guests g ON g.id = guest ORDER BY b.id + 0`,
  ],
  items: [
    2,
    items.join(bills, { on: "bill", take: { at: "at" } }).filter(({ price }) => price > 2),
    "SELECT i.id, price, at FROM items i JOIN bills b ON b.id = bill WHERE price > 2 ORDER BY i.id + 0",
  ],
  tabs: [
    2,
    tabs.dedup({ by: "guest", orderBy: "at", keep: "last" }),
    "SELECT guest, max(at) at FROM tabs GROUP BY guest ORDER BY guest + 0",
  ],
  daily: [
    1,
    daily,
    "SELECT guest, min(at) at FROM door GROUP BY at / 86400000, guest ORDER BY at / 86400000, guest + 0",
  ],
  weekly: [
    1,
    onDay(({ at }, calendar) => 7 * Math.floor(calendar.dayOf(at) / 7)).dedup({
      by: ["period", "guest"],
      orderBy: "at",
    }),
    "SELECT guest, min(at) at FROM door GROUP BY at / 604800000, guest ORDER BY at / 604800000, guest + 0",
  ],
  newcomers: [
    2,
    visits.dedup({ by: "guest", orderBy: "at" }),
    "SELECT guest, min(at) at FROM door GROUP BY guest ORDER BY guest + 0",
  ],
  regulars: [
    1,
    guests.select({ id: "id" }).join(lastVisits, { on: "id", take: { at: "at" } }),
    "SELECT id, max(d.at) at FROM guests g JOIN door d ON d.guest = id GROUP BY id ORDER BY id + 0",
  ],
  attendance: [
    Infinity,
    daily
      .select({ period: "period", guest: "guest" })
      .dedup({ by: "guest", orderBy: "period" })
      .derive({ at: time().from(() => null) }),
    "SELECT guest, min(at) / 86400000 period, NULL at FROM door GROUP BY guest ORDER BY guest + 0",
  ],
};

export function cafe(names = Object.keys(TABLES), retentionDays = {}) {
  return model({
    tables: names.map((name) => table(name, { grain: name, time: "at", from: TABLES[name][1] })),
    retentionDays: { ...Object.fromEntries(names.map((name) => [name, TABLES[name][0]])), ...retentionDays },
  });
}
