// Random queries of the bookshop, each beside plain SQL that works out every cell with a subquery of its own.
import { DAYS, startOf } from "./bookshop.ts";

const divided = (top, bottom, scale) =>
  `sign(${top}) * sign(${bottom}) * ((2 * abs(${top}) * ${10 ** scale} + abs(${bottom})) / (2 * abs(${bottom}))) / ${10 ** scale}.0`;

/** Each total's table, value, and rows for the period from `since` to `until`. Amounts are in ten-thousandths. */
const during = (since, until) => `at >= ${since} AND at < ${until}`;
const TOTALS = {
  count: ["sales", "count(*)", during],
  gifts: ["sales", "coalesce(sum(gift), 0)", during],
  buyers: ["sales", "count(DISTINCT buyer)", during],
  dearest: ["sales", "max(amount)", during],
  amount: ["sales", "coalesce(sum(amount * weight), 0)", during],
  to_date: ["sales", "coalesce(sum(amount * weight), 0)", (_, until) => `at < ${until}`],
  level: [
    "versions",
    "coalesce(sum(units * weight), 0)",
    (_, until) => `since < ${until} AND coalesce(until >= ${until}, true)`,
  ],
};

/** Each measure as a fraction of totals, and its decimal places. */
const MEASURES = {
  "sales.count": (total) => [total("count"), 1, 0],
  "sales.gifts": (total) => [total("gifts"), 1, 0],
  "sales.buyers": (total) => [total("buyers"), 1, 0],
  "sales.dearest": (total) => [total("dearest"), 100, 2],
  "sales.amount": (total) => [total("amount"), 10_000, 2],
  "sales.to_date": (total) => [total("to_date"), 10_000, 2],
  "sales.per_buyer": (total) => [total("amount"), `${total("buyers")} * 10000`, 2],
  "sales.turnover": (total) => [`${total("count")} * 100`, total("level"), 4],
  "stock.level": (total) => [total("level"), 100, 0],
};

const FILTERS = [
  ["equals", ["Ada", "Bo"], "author IN ('Ada', 'Bo')"],
  ["notEquals", ["Ada"], "author IS NOT 'Ada'"],
  ["notSet", undefined, "author IS NULL"],
];

export function randomQuestion({ between, pick, chance, shuffle }) {
  const first = between(0, DAYS.length - 1);
  const days = DAYS.slice(first, between(first + 1, DAYS.length));
  const daily = chance(0.5);
  const bridged = pick(["author", "payee"]);
  const dimensions = shuffle(["shop", "book", bridged]).slice(0, between(0, 2));
  const [operator, values, test = "true"] = chance(0.3) ? pick(FILTERS) : [];
  const measures = shuffle(Object.keys(MEASURES))
    .slice(0, between(1, 3))
    .map((name) => name + pick(["", "", ".previous", ".change"]));
  const named = (member) => `${measures[0].split(".")[0]}.${member}`;
  const [sortedBy, direction, bar] = [
    between(0, measures.length - 1),
    pick(["asc", "desc"]),
    chance(0.3) ? between(0, 3) : null,
  ];
  const query = {
    measures,
    dimensions: dimensions.map(named),
    timeDimensions: [
      {
        dimension: named("time"),
        dateRange: [`${days[0]}`, `${days.at(-1)}`],
        granularity: daily ? "day" : null,
      },
    ],
    filters: [
      ...(operator ? [{ member: named(bridged), operator, values }] : []),
      ...(bar === null ? [] : [{ member: measures.at(-1), operator: "gte", values: [bar] }]),
    ],
    order: [[measures[sortedBy], direction]],
    limit: pick([null, 5]),
    offset: pick([0, 0, 2]),
    total: true,
  };

  // Each fact once for each value of the bridge that it counts towards.
  const byAuthor = dimensions.includes(bridged);
  const weight =
    bridged === "payee" && (byAuthor || operator) ? "sum(iif(c.id IS NULL, 100, coalesce(share, 0)))" : "100";
  const facts = (table) => `all_${table} AS MATERIALIZED (
    SELECT f.*, author AS ${bridged}, ${weight} AS weight FROM ${table} f LEFT JOIN credits c USING (book)
    WHERE ${test} GROUP BY f.rowid ${byAuthor ? ", author" : ""})`;
  const occupied = [];
  const cell = (previous) => (name) => {
    const [table, value, when] = TOTALS[name];
    const tests = [
      previous ? when("g.earlier", "g.since") : when("g.since", "g.until"),
      ...dimensions.map((own) => `${own} IS g.${own}`),
    ];
    const rows = `FROM all_${table} WHERE ${tests.join(" AND ")}`;
    occupied.push(
      dimensions.length === 0 && (!daily || when !== during) ? "true" : `EXISTS (SELECT 1 ${rows})`,
    );
    return `(SELECT ${value} ${rows})`;
  };
  const cells = measures.map((measure) => {
    const [, name, suffix] = /^(\w+\.\w+)\.?(.*)/.exec(measure);
    const [a, b, scale] = MEASURES[name](cell(suffix === "previous"));
    if (suffix !== "change") return divided(a, b, scale);
    const [c, d] = MEASURES[name](cell(true));
    return divided(`(${a} * ${d} - ${c} * ${b}) * sign(${d})`, `${b} * abs(${c}) * abs(sign(${d}))`, 4);
  });
  const length = daily ? 1 : days.length;
  const periods = (daily ? days : [days[0]]).map(
    (day) => `('${day}', ${[-length, 0, length].map((shift) => startOf(day.add({ days: shift })))})`,
  );
  const domains = dimensions.map(
    (own) => `, (SELECT ${own} FROM all_sales UNION SELECT ${own} FROM all_versions)`,
  );
  const keys = [...(daily ? ["day"] : []), ...dimensions];
  const ties = keys.map((key) => `, ${key === "book" ? "CAST(book AS INTEGER)" : key} NULLS LAST`);
  const sql = `
    WITH ${facts("sales")}, ${facts("versions")}, periods (day, earlier, since, until) AS (VALUES ${periods})
    SELECT * FROM (
      SELECT ${[...keys, ...cells.map((value, at) => `${value} AS m${at}`)]}
      FROM (SELECT * FROM periods ${domains.join("")}) g WHERE ${occupied.join(" OR ")})
    WHERE ${bar === null ? "true" : `m${measures.length - 1} >= ${bar}`}
    ORDER BY m${sortedBy} ${direction} NULLS LAST ${ties.join("")}`;
  return { query, sql };
}
