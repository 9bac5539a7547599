import { afterAll, expect, spyOn, test } from "bun:test";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { QUERY_TIMEOUT_MS } from "../../modules/query/mod.ts";
import { times } from "../exactness/random.ts";
import { insert, line, order } from "./records.ts";
import { scratchFolder } from "./warehouse.ts";

/** What /v1/sql promises on every SQL sink. `own({ file, url })` gives the dialect's statements that must be refused. */
export async function sqlPromises(shop, own) {
  const folder = scratchFolder();
  const [file, written] = ["secret.csv", "written.csv"].map((name) => join(folder.path, name));
  writeFileSync(file, "word\nhunter2\n");
  let visits = 0;
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: () => new Response(`word\n${++visits}`),
  });
  afterAll(() => server.stop(true).then(folder[Symbol.dispose]));

  const post = (sql, suffix = "") => shop.post(`/v1/sql${suffix}`, JSON.stringify({ sql }));
  const answer = async (sql) => {
    const { data, error } = await (await post(sql)).json();
    return data ?? error;
  };
  await shop.send("cdc", [
    ...times(500, (id) => insert("order_info", order(id + 1, { total_amount: 0.1 }))),
    insert("order_detail", line(1, 1, { sku_name: "=1+1" })),
    "not a record",
  ]);

  test("SQL sees the latest rows, in natural types", async () => {
    await shop.send("cdc", [
      insert("order_info", order(999, { order_status: "9", create_time: "2024-03-06 00:30:00" })),
    ]);
    const sql = `WITH late AS (SELECT order_id, order_status, time FROM dws_trade_order WHERE time >= '2024-03-06')
      SELECT order_id, order_status, time, CAST(time AS DATE) AS day FROM late; `;
    expect(await answer(sql)).toEqual([
      { order_id: "999", order_status: "9", time: "2024-03-06T00:30:00+08:00", day: "2024-03-06" },
    ]);
    expect(await answer("SELECT * FROM dws_trade_order_line -- all")).toMatchObject([
      { sku_name: "=1+1", line_amount: 10 },
    ]);
  });

  test("SQL joins, groups and sorts, with exact numbers and inert text", async () => {
    const sql = `SELECT l.sku_name AS "@name", count(*) AS n, sum(l.line_amount) AS amount, rank() OVER (ORDER BY count(*)) AS place
      FROM dws_trade_order o LEFT JOIN dws_trade_order_line l ON l.order_id = o.order_id
      WHERE o.order_status IN ('1001', '1002') AND o.time > now() - INTERVAL 50 YEAR GROUP BY 1 ORDER BY n`;
    expect(await (await post(sql, "?format=csv")).text()).toEndWith(
      "'@name,n,amount,place\r\n'=1+1,1,10.00,1\r\n,499,,2\r\n",
    );
    expect(await (await post("SELECT 9007199254740993 AS n, 1 / 4 AS part")).text()).toContain(
      '{"n":9007199254740993,"part":0.25}',
    );
  });

  test("a statement near the size limit runs, with quotes and line breaks in its text", async () => {
    const text = `\`\n"${"?".repeat(12_000)}`;
    const sql = `SELECT '${text}' AS "a 名" -- ${"?".repeat(53_400)}`;
    expect(await answer(sql)).toEqual([{ "a 名": text }]);
  });

  const doubling = times(30, (at) => `a${at} || a${at} AS a${at + 1}`).join();
  test.each(
    [
      "",
      "SELECT nothing FROM dws_trade_order",
      "DROP TABLE dws_trade_order",
      "SELECT 1; DELETE FROM dws_trade_order",
      "SELECT * FROM ods_dead_letter",
      "SELECT * FROM ods_dead_letter, (WITH ods_dead_letter AS (SELECT 1) SELECT * FROM ods_dead_letter) AS own",
      "SELECT * FROM information_schema.tables",
      "SELECT repeat('x', 1000000)",
      ...own({ file, written, url: server.url, doubling }),
    ].map((sql) => [sql.replaceAll(folder.path, "").slice(0, 70), sql]),
  )("SQL is refused: %s", async (_, sql) => {
    expect(await answer(sql)).toEqual({
      code: "invalid_sql",
      message: expect.not.stringContaining("hunter2"),
    });
    expect([visits, existsSync(written)]).toEqual([0, false]);
    expect(await answer("SELECT count(*) AS n FROM dws_trade_order_line")).toEqual([{ n: 1 }]);
  });

  const product = (count) => times(count, (at) => `dws_trade_order t${at}`).join();
  test("too many rows are an error, and not a shorter answer", async () => {
    expect(await answer(`SELECT t0.order_id FROM ${product(2)}`)).toMatchObject({ code: "result_too_large" });
  });

  const runaway = `SELECT max(length(${times(5, (at) => `t${at}.order_id`).join(" || ")})) FROM ${product(5)}`;
  test("a runaway statement is stopped at the time limit", async () => {
    const later = globalThis.setTimeout;
    const hastened = spyOn(globalThis, "setTimeout").mockImplementation((work, delayMs, ...rest) =>
      later(work, delayMs === QUERY_TIMEOUT_MS ? 300 : delayMs, ...rest),
    );
    const stopped = await answer(runaway).finally(() => hastened.mockRestore());
    expect(stopped).toMatchObject({ code: "query_timeout" });
    expect(await answer("SELECT 1 AS n")).toEqual([{ n: 1 }]);
  });

  test("a runaway statement does not hold up ingestion, and ends when its caller leaves", async () => {
    const leave = new AbortController();
    const running = shop.freshet.app.request("/v1/sql", {
      method: "POST",
      body: JSON.stringify({ sql: runaway }),
      signal: leave.signal,
    });
    await setTimeout(200);
    await shop.send("cdc", [insert("order_info", order(1000))]);
    await shop.freshet.warehouse.parts.sink.sync?.();
    expect(await Promise.race([running, setTimeout(1, "running")])).toBe("running");
    leave.abort();
    await Promise.allSettled([running]);
    expect(await answer("SELECT order_id FROM dws_trade_order WHERE order_id = '1000'")).toHaveLength(1);
  });
}
