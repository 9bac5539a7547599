// Joins of unusual shapes under random changes, against the same steps done on whole tables.
import { expect, test } from "bun:test";
import { testDriver } from "../../api/testing.ts";
import { changeSource, eventSource, integer, model, table } from "../../modules/model/mod.ts";
import { randomFrom, seeds } from "../exactness/random.ts";
import { maxwell, SECOND } from "../support/records.ts";

const columns = { id: integer(), a: integer(), b: integer(), n: integer() };
const db = changeSource("db");
const KEYS = { singles: ["id"], others: ["id"], pairs: ["a", "b"] };
const [singles, others, pairs] = Object.entries(KEYS).map(([name, key]) => db.table(name, { key, columns }));
const events = eventSource("app", { columns }).records();

const take = { theirs: "n", both: integer().from((other, row) => 10 * other.n + row.n) };
const total = (rows) => rows.reduce((sum, { n }) => sum + n, 0);
const gathered = { total: integer().from(total), size: integer().from((rows) => rows.length) };
const odd = ({ n }) => n % 2 === 1;
const latest = (stream) => stream.dedup({ by: "a", orderBy: ["n", "id"], keep: "last" });
const joined = others.join(singles, { on: "a", take: { n: "n" } });
const summed = singles.gather(others, { by: "a", take: { n: gathered.total } });

const PARENTS = {
  source: singles,
  filtered: singles.filter(odd),
  deduped: latest(others),
  seen: events.dedup({ by: "a", orderBy: "id" }).select({ a: "a" }).derive({ n: "a" }),
  joined,
  summed,
  summed_twice: summed.filter(odd).gather(events, { by: "b", take: { n: gathered.total } }),
  summed_join: joined.gather(pairs, { by: "b", take: { n: gathered.total } }),
};
const CHILDREN = { singles, pairs, events, joined, deduped: latest(events) };
const perEvent = events.gather(events, { by: "event_id", take: gathered });
const SHAPES = [
  ...Object.values(PARENTS).flatMap((parent) =>
    Object.values(CHILDREN).flatMap((child) => [
      child.join(parent, { on: "b", take }),
      child.leftJoin(parent, { on: "a", take }),
      parent.gather(child, { by: "b", take: gathered }),
    ]),
  ),
  ...Object.values(CHILDREN).flatMap((child) => [
    child.leftJoin(pairs, { on: ["b", "a"], take }),
    pairs.gather(child, { by: ["b", "a"], take: gathered }),
  ]),
  perEvent,
  perEvent.join(events, { on: "event_id", take }),
];

const same = (row, names, other, otherNames) =>
  names.every((name, at) => row[name] !== null && row[name] === other[otherNames[at]]);
const picked = (picks, from, ...rest) =>
  Object.fromEntries(
    Object.entries(picks).map(([name, pick]) => [
      name,
      from ? (typeof pick === "string" ? from[pick] : pick.compute(from, ...rest)) : null,
    ]),
  );

function rowsOf(node, sources) {
  if (node.kind === "sourceTable" || node.kind === "split")
    return [...sources[node.table?.name ?? "events"].values()];
  const rows = rowsOf(node.input, sources);
  if (node.kind === "filter") return rows.filter(node.test);
  if (node.kind === "select") return rows.map((row) => picked(node.picks, row));
  if (node.kind === "dedup") {
    const rank = (row) => node.orderBy.reduce((sum, name) => 1000 * sum + row[name], 0);
    const ordered = rows.filter(({ a }) => a !== null).toSorted((x, y) => rank(x) - rank(y));
    return [...Map.groupBy(ordered, ({ a }) => a).values()].map((own) =>
      own.at(node.keep === "last" ? -1 : 0),
    );
  }
  const all = rowsOf(node.other, sources);
  return rows.flatMap((row) => {
    const found = all.filter((other) => same(row, node.on, other, node.otherOn));
    if (node.mode === "inner" && found.length === 0) return [];
    return { ...row, ...picked(node.take, node.mode === "gather" ? found : found[0], row) };
  });
}

const comparable = (rows) =>
  rows.map(({ event_id: _, ...row }) => JSON.stringify(row, Object.keys(row).sort())).sort();

test.each(seeds(2))("joins agree with those of whole tables (seed %d)", async (seed) => {
  const { between, chance, pick, shuffle } = randomFrom(seed);
  const shapes = shuffle(SHAPES).slice(0, 20);
  const tables = shapes.map((from, at) => table(`shape_${at}`, { grain: "one row per key", from }));
  await using driver = await testDriver(model({ tables }));
  const sources = { singles: new Map(), others: new Map(), pairs: new Map(), events: new Map() };
  let ts = SECOND;
  const small = () => between(0, 4);
  const reference = () => (chance(0.15) ? null : small());

  function change(name) {
    const rows = sources[name];
    const keyOf = (row) => KEYS[name].map((column) => row[column]).join();
    const [a, b] = name === "pairs" ? [small(), small()] : [reference(), reference()];
    const row = { id: small(), a, b, n: small() };
    const before = rows.get(keyOf(row)) ?? (chance(0.3) ? rows.values().next().value : undefined);
    const rest = { ts: ++ts };
    if (before) rows.delete(keyOf(before));
    if (before && chance(0.3)) return maxwell(name, "delete", before, rest);
    rows.set(keyOf(row), row);
    return maxwell(name, before ? "update" : "insert", row, { ...rest, old: before });
  }
  function event() {
    const id = between(0, sources.events.size);
    const fresh = () => ({ id: sources.events.size, a: reference(), b: reference(), n: small() });
    const row = (chance(0.3) && sources.events.get(id)) || fresh();
    sources.events.set(row.id, { ...row, event_id: row.id });
    const { event_id: _, ...record } = row;
    return record;
  }

  for (let round = 1; round <= 12; round++) {
    const some = (make) => Array.from({ length: between(1, 12) }, make);
    await Promise.all([
      driver.send(
        "db",
        some(() => change(pick(Object.keys(KEYS)))),
      ),
      driver.send("app", some(event)),
    ]);
    if (round % 4 > 0) continue;
    for (const [at, { node }] of shapes.entries())
      expect(comparable(await driver.rows(`shape_${at}`)), `shape ${at}`).toEqual(
        comparable(rowsOf(node, sources)),
      );
  }
});
