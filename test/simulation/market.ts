// A small model with every kind of stage boundary, random histories of its sources, and its tables worked out by hand.
import { changeSource, eventSource, id, integer, model, sum, table, time } from "../../modules/model/mod.ts";
import { times } from "../exactness/random.ts";

const db = changeSource("db");
const source = (name, columns) => db.table(name, { key: "id", columns: { id: id(), ...columns } });
const stored = (name, from) => table(name, { grain: "a row", from });

const sellers = source("sellers", { rank: integer() });
const orders = source("orders", { seller: id() });
const lines = source("lines", { basket: id(), units: integer() });
const clicks = eventSource("app", { columns: { device: id(), basket: id(), at: time() } }).records();

const sold = lines.join(orders, { on: "basket", take: { seller: "seller" } });
const ranked = stored("ranked", orders.leftJoin(sellers, { on: "seller", take: { rank: "rank" } }));
const withRank = (rows) => rows.lookup(ranked, { on: "basket", take: { basket_rank: "rank" } });
const units = integer().from((all) => all.reduce((total, line) => total + line.units, 0));

export const market = model({
  tables: [
    stored("sold", withRank(sold.leftJoin(sellers, { on: "seller", take: { rank: "rank" } }))),
    stored("baskets", orders.gather(lines, { by: "basket", take: { units } })),
    stored("totals", sold.aggregate({ by: "seller", totals: { units: sum("units") } })),
    stored("largest", sold.dedup({ by: "seller", orderBy: "units", keep: "last" })),
    stored("clicks", withRank(clicks)),
    stored("landings", clicks.dedup({ by: "device", orderBy: "at" })),
  ],
});

/** The records, in their natural order, and the rows that they leave. */
export function randomMarket(random) {
  const key = (most) => `${random.between(1, most)}`;
  const makers = {
    sellers: () => ({ id: key(3), rank: random.between(1, 3) }),
    orders: () => ({ id: key(5), seller: random.chance(0.1) ? null : key(4) }),
    lines: () => ({ id: key(9), basket: random.chance(0.1) ? null : key(6), units: random.between(1, 50) }),
  };
  const rows = { sellers: new Map(), orders: new Map(), lines: new Map(), clicks: [] };
  const records = times(random.between(10, 70), (at) => {
    const name = random.pick(["sellers", "orders", "lines", "lines", "clicks"]);
    if (name === "clicks") {
      rows.clicks.push({ device: key(4), basket: key(6), at: 1e12 + at });
      return { source: "app", text: JSON.stringify(rows.clicks.at(-1)) };
    }
    const row = makers[name]();
    const old = rows[name].get(row.id);
    const type = old ? random.pick(["update", "update", "delete"]) : "insert";
    if (type === "delete") rows[name].delete(row.id);
    else rows[name].set(row.id, row);
    const images = type === "delete" ? { data: old } : { data: row, old };
    return {
      source: "db",
      text: JSON.stringify({ database: "shop", table: name, type, ts: 1e9 + at, ...images }),
    };
  });
  return { records, tables: tablesOf(rows) };
}

function tablesOf({ sellers, orders, lines, clicks }) {
  const rankOf = (seller) => sellers.get(seller)?.rank ?? null;
  const withRank = (row) => ({ ...row, basket_rank: rankOf(orders.get(row.basket)?.seller) });
  const unitsIn = (all) => all.reduce((total, line) => total + line.units, 0);
  const sold = [...lines.values()].flatMap((line) =>
    orders.has(line.basket) ? { ...line, seller: orders.get(line.basket).seller } : [],
  );
  const bySeller = [...Map.groupBy(sold, ({ seller }) => seller)];
  return {
    sold: sold.map((line) => withRank({ ...line, rank: rankOf(line.seller) })),
    baskets: Array.from(orders.values(), (order) => ({
      ...order,
      units: unitsIn(sold.filter(({ basket }) => basket === order.id)),
    })),
    totals: bySeller.map(([seller, all]) => ({ seller, count: all.length, units: unitsIn(all) })),
    largest: bySeller.flatMap(([seller, all]) =>
      seller === null ? [] : all.toSorted((a, b) => b.units - a.units || b.id - a.id)[0],
    ),
    clicks: clicks.map(withRank),
    landings: Array.from(Map.groupBy(clicks, ({ device }) => device).values(), ([first]) => first),
  };
}
