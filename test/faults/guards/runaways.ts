import { expect } from "bun:test";
import { times } from "../../exactness/random.ts";
import { passOne, replyTo } from "./calls.ts";

const nested = (depth, wrap, core) => times(depth, (at) => at).reduce(wrap, core);
const digits = `(${times(10, (digit) => `SELECT ${digit} AS n`).join(" UNION ALL ")})`;
const number = (places) => times(places, (at) => `d${at}.n * ${10 ** at}`).join(" + ");
/** Has a row for each number of this many places, whatever the tables hold. */
const numbers = (places) => times(places, (at) => `${digits} AS d${at}`).join();

/** It takes hours, and next to no memory. */
export const ENDLESS_SQL = `SELECT max((${number(9)} + d9.n + d10.n + d11.n) % 7) AS n FROM ${numbers(12)}`;
/** DuckDB sorts it on disk. */
const SPILLING_SQL = `SELECT max(n) AS n FROM (SELECT lag(d0.n) OVER (ORDER BY ${number(9)}) AS n FROM ${numbers(9)})`;
/** Short statements that DuckDB would parse or plan for minutes, in ever more memory, deaf to interruptions. */
const UNPLANNABLE_SQL = [
  `SELECT ${nested(30, (inner) => `CASE ${inner} WHEN 1 THEN 1 WHEN 2 THEN 2 END`, "1")}`,
  nested(26, (inner) => `SELECT *, * FROM (${inner})`, "SELECT 1 AS n"),
  `SELECT count(*) FROM ${times(900, (at) => `(SELECT 1 AS n) AS t${at}`).join(" CROSS JOIN ")}`,
];

const sqlReply = (url, sql, init) => replyTo(url, "/v1/sql", JSON.stringify({ sql }), init);

/** As many tests as a query may have, each of which is a pattern or a query of its own. */
function heavyQuery(random) {
  const filter = random.pick([
    (at) => ({ member: "page_views.mid", operator: "notMatch", values: [`word${at}`] }),
    (at) => ({ member: "page_views.channel", operator: "notContains", values: [`text${at}`] }),
    (at) => {
      const query = { dimensions: ["page_views.mid"], limit: at + 1 };
      return { member: "page_views.mid", operator: "inQuery", query };
    },
  ]);
  return JSON.stringify({ measures: ["page_views.count"], filters: times(random.pick([300, 999]), filter) });
}

/** Records pass while dear queries run, and those end when their callers leave. */
export async function runawayQueries(url, random) {
  const leave = new AbortController();
  const { signal } = leave;
  const asked = [
    sqlReply(url, ENDLESS_SQL, { signal }),
    replyTo(url, "/v1/query", heavyQuery(random), { signal }),
  ];
  const replies = Promise.all(asked.map((reply) => reply.catch(() => "left")));
  await Bun.sleep(random.between(200, 600));
  const records = [await passOne(url, random), await passOne(url, random)];
  leave.abort();

  const [ofSql, ofQuery] = await replies;
  expect(ofSql.code ?? ofSql).toBeOneOf(["left", "sql_unsupported"]);
  expect(ofQuery.status).not.toBe(500);
  // On DuckDB, this would wait behind a statement that still ran.
  if (ofSql === "left") expect(await sqlReply(url, "SELECT 1 AS n")).toMatchObject({ data: [{ n: 1 }] });
  return records;
}

/** On DuckDB. Nobody leaves, so each statement meets a limit. */
export async function runawaysToTheirLimits(url, random) {
  const statements = [
    ...UNPLANNABLE_SQL.map((sql) => [sql, "invalid_sql"]),
    [SPILLING_SQL, "result_too_large"],
    [ENDLESS_SQL, "query_timeout"],
  ];
  const records = [];
  for (const [sql, code] of statements) {
    const reply = sqlReply(url, sql);
    records.push(await passOne(url, random));
    expect(await reply).toMatchObject({ code });
  }
  return records;
}
