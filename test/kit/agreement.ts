import { expect } from "bun:test";
import { randomFrom, times } from "../exactness/random.ts";
import { openWarehouse } from "../support/warehouse.ts";
import { bookshop, randomHistory } from "./bookshop.ts";
import { randomQuestion } from "./questions.ts";

const SUMMARY = `
  SELECT shop, book, count(*), coalesce(sum(amount), 0) / 100.0, coalesce(sum(gift), 0) FROM sales
  GROUP BY shop, book ORDER BY shop NULLS LAST, CAST(book AS INTEGER) NULLS LAST`;

const MOVES = `
  SELECT id, units, (SELECT units FROM versions WHERE id = v.id AND units IS NOT v.units ORDER BY since DESC)
  FROM versions v WHERE since = (SELECT max(since) FROM versions WHERE id = v.id) ORDER BY id`;

/** Sends a random history shuffled and with repeats, and compares the kit's answers with SQL's. */
export async function expectAgreement(seed, questions, settings = {}) {
  const random = randomFrom(seed);
  const history = randomHistory(random);
  using sql = history.sql;
  // With no cache, the aggregate's state goes through the store.
  await using shop = await openWarehouse({ FRESHET_STATE_CACHE_MB: "0", ...settings }, bookshop);
  const messages = random.shuffle([
    ...history.messages,
    ...history.messages.filter(() => random.chance(0.3)),
  ]);
  while (messages.length > 0)
    expect(await shop.send("db", messages.splice(0, random.between(1, 120)))).toMatchObject({ rejected: 0 });

  expect(await shop.rows("summary", ["sales", "amount", "gifts"], ["shop", "book"])).toEqual(
    sql.query(SUMMARY).values(),
  );
  expect(await shop.rows("summary", ["count"])).toEqual([[sql.query(SUMMARY).values().length]]);
  expect(await shop.rows("moves", [], ["id", "units", "was"])).toEqual(sql.query(MOVES).values());

  const asOfMs = random.pick(history.messages).ts * 1000;
  const standing =
    "SELECT count(*), coalesce(sum(units), 0) FROM versions WHERE since <= ?1 AND coalesce(until > ?1, true)";
  expect(await shop.rows("stock", ["count", "units"], [], { asOf: `${asOfMs}` })).toEqual(
    sql.query(standing).values(asOfMs),
  );

  for (const { query, sql: text } of times(questions, () => randomQuestion(random))) {
    const all = sql.query(text).values();
    const { data, meta, error } = await (await shop.post("/v1/query", JSON.stringify(query))).json();
    const rows = data?.map((row) => Object.values(row).map((value) => value?.slice?.(0, 10) ?? value));
    expect({ query, error, rows, total: meta?.total }).toEqual({
      query,
      rows: all.slice(query.offset).slice(0, query.limit ?? Infinity),
      total: all.length,
    });
  }
}
