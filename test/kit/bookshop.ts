// A small model with every part of the kit, and random histories of its source as Maxwell and SQLite see them.
import { Database } from "bun:sqlite";
import {
  bridge,
  changeSource,
  closing,
  countDistinct,
  countIf,
  cube,
  decimal,
  flag,
  id,
  integer,
  label,
  max,
  model,
  money,
  ratio,
  runningTotal,
  sum,
  table,
  time,
} from "../../modules/model/mod.ts";
import { times } from "../exactness/random.ts";

export const TIMEZONE = "Asia/Karachi";
/** The fifth of these has no midnight, as the clocks go forward then. */
export const DAYS = times(9, (at) => Temporal.PlainDate.from("2008-05-28").add({ days: at }));
export const startOf = (day) => day.toZonedDateTime(TIMEZONE).epochMilliseconds;

const db = changeSource("db");
const stored = (name, from, time) => table(name, { grain: "a row", from, time });
const source = (name, columns) => db.table(name, { key: "id", columns: { id: id(), ...columns } });

const sales = source("sales", {
  shop: label(),
  book: id(),
  buyer: id(),
  amount: money(),
  gift: flag(),
  at: time(),
});
const credits = stored("credits", source("credits", { book: id(), author: label(), share: decimal(2) }));
const stock = source("stock", { shop: label(), book: id(), units: integer() });
const totals = { amount: sum("amount"), gifts: countIf("gift") };
const link = { on: "book", by: "book", take: "author" };
const bridges = { author: bridge(credits, link), payee: bridge(credits, { ...link, weight: "share" }) };
const dimensions = ["shop", "book"];

export const bookshop = model({
  timezone: TIMEZONE,
  cubes: [
    cube("sales", stored("sales", sales, "at"), {
      dimensions,
      bridges,
      measures: {
        ...totals,
        buyers: countDistinct("buyer"),
        dearest: max("amount"),
        to_date: runningTotal("amount"),
        per_buyer: ratio("amount", "buyers", { scale: 2 }),
        turnover: ratio("count", "stock.level"),
      },
    }),
    cube("stock", stored("stock", stock.history(), "valid_from"), {
      dimensions,
      bridges,
      measures: { units: sum("units"), level: closing("units") },
    }),
    cube("summary", stored("summary", sales.aggregate({ by: dimensions, totals })), {
      dimensions,
      measures: { sales: sum("count"), amount: sum("amount"), gifts: sum("gifts") },
    }),
    cube("moves", stored("moves", stock.withPrevious({ was: "units" })), {
      dimensions: ["id", "units", "was"],
    }),
  ],
});

const SCHEMA = `
  CREATE TABLE sales (id PRIMARY KEY, shop, book, buyer, amount, gift, at);
  CREATE TABLE credits (id PRIMARY KEY, book, author, share);
  CREATE TABLE stock (id PRIMARY KEY, shop, book, units);
  CREATE TABLE versions (id, shop, book, units, since, until);`;

/** SQLite holds hundredths where the messages have decimals. */
export function randomHistory({ between, pick, chance }) {
  const [fromMs, toMs] = [startOf(DAYS[0]), startOf(DAYS.at(-1))];
  const orNull = (value) => (chance(0.1) ? null : value);
  const shop = () => orNull(pick(["Zed", "ant", "Ünal"]));
  const book = () => orNull(pick(["2", "9", "10", "11"]));
  const moment = () => (chance(0.2) ? startOf(pick(DAYS)) - between(0, 1) : between(fromMs, toMs));
  const tables = {
    sales: [
      60,
      () => ({
        shop: shop(),
        book: book(),
        buyer: orNull(`${between(1, 5)}`),
        amount: orNull(between(-900, 4000)),
        gift: orNull(chance(0.4)),
        at: moment(),
      }),
    ],
    credits: [
      7,
      () => ({ book: book(), author: orNull(pick(["Ada", "Bo", "Cy"])), share: orNull(between(1, 99)) }),
    ],
    stock: [8, () => ({ shop: shop(), book: book(), units: orNull(between(0, 4)) })],
  };
  const sql = new Database();
  sql.run(SCHEMA);
  const put = (name, values) => sql.run(`INSERT INTO ${name} VALUES (${values.map(() => "?")})`, values);
  const sent = ({ amount, share, ...rest }) => ({
    ...rest,
    amount: amount && amount / 100,
    share: share && share / 100,
  });
  const CHANGES = 300;
  const standing = new Map();
  const messages = times(CHANGES, (xid) => {
    const ts = Math.floor((fromMs + (xid * (toMs - fromMs)) / CHANGES) / 1000);
    const name = pick(["sales", "sales", "sales", "sales", "credits", "stock"]);
    const [keys, make] = tables[name];
    const id = `${between(1, keys)}`;
    const before = standing.get(name + id);
    const after = before && chance(0.25) ? undefined : { id, ...make() };
    standing.set(name + id, after);
    sql.run(`DELETE FROM ${name} WHERE id = ?`, [id]);
    if (after) put(name, Object.values(after));
    if (name === "stock")
      sql.run("UPDATE versions SET until = ? WHERE id = ? AND until IS NULL", [ts * 1000, id]);
    if (name === "stock" && after) put("versions", [...Object.values(after), ts * 1000, null]);
    const type = after ? (before ? "update" : "insert") : "delete";
    return {
      database: "shop",
      table: name,
      type,
      ts,
      xid,
      commit: true,
      data: sent(after ?? before),
      old: before && after && sent(before),
    };
  });
  return { sql, messages };
}
