// Random histories go through the whole engine while rollups are built. A scan reads no rollup, so it is the judge.
import { expect, test } from "bun:test";
import { DAY_MS, Zone } from "../../modules/calendar/mod.ts";
import * as kit from "../../modules/model/mod.ts";
import { and, isNull, not, or, wholeTable } from "../../modules/query/mod.ts";
import { randomFrom, seeds, times } from "../exactness/random.ts";
import { Clocked } from "../retention/clocked.ts";

const { changeSource, code, countDistinct, countIf, flag, id, label, max, min, money, sum, table, time } =
  kit;

const db = changeSource("db");
const source = (name, columns) => db.table(name, { key: "id", columns: { id: id(), ...columns } });
const products = table("products", {
  grain: "version",
  from: source("products", { brand: label() }).history(),
});
const orders = source("orders", { at: time(), status: label(), user: id() });
const lines = table("lines", {
  grain: "line",
  time: "at",
  from: source("lines", { order: id(), product: code(), amount: money(), gift: flag() })
    .join(orders, { on: "order", take: { at: "at", status: "status", user: "user" } })
    .lookup(products, { on: "product", take: { brand: "brand" } }),
});
const measures = {
  total: sum("amount"),
  least: min("amount"),
  latest: max("at"),
  gifts: countIf("gift"),
  orders: countDistinct("order"),
  buyers: countDistinct("user"),
};
const rollups = [
  { by: ["brand"], measures: ["count", "total", "orders", "buyers"] },
  { by: ["product", "status"], measures: ["total", "least", "latest", "gifts", "orders"] },
  { by: ["gift"], measures: ["count", "buyers"], grain: "hour" },
  { by: ["brand", "user"] },
];
const dimensions = ["brand", "product", "status", "gift", "user"];
const cube = kit.cube("lines", lines, { dimensions, measures, rollups });
const VALUES = {
  brand: ["a", "b", "c", null],
  product: ["1", "2", "3", "4", null],
  status: ["new", "paid", null],
  gift: [true, false, null],
  user: [...times(12, String), null],
};

/** The clocks change in Lisbon on the fourth day, and a part of different values ends with the third. */
const FIRST_DAY = Date.UTC(2021, 2, 25) / DAY_MS;
const DAYS = 7;

class History {
  #second = 0;

  constructor(random, zone) {
    Object.assign(this, { random, zone });
  }

  /** On the hour as often as not, and so at times on a day's edge. */
  moment(day = this.random.between(0, DAYS - 1)) {
    const { between, pick } = this.random;
    return (
      this.zone.startOf(FIRST_DAY + day) +
      pick([0, between(0, 23)]) * 3_600_000 +
      pick([0, between(0, 3_599_999)])
    );
  }

  /** Later than the last, unless it says when. */
  change(table, data, ts = 1_700_000_000 + this.#second++) {
    const type = this.random.chance(0.07) ? "delete" : "update";
    return { database: "shop", table, type, ts, data };
  }

  order(id) {
    const { chance, pick } = this.random;
    const at = chance(0.05) ? null : new Date(this.moment()).toISOString();
    return this.change("orders", { id, at, status: pick(VALUES.status), user: pick(VALUES.user) });
  }

  line(id) {
    const { between, chance, pick } = this.random;
    const amount = chance(0.1) ? null : between(-50, 999);
    return this.change("lines", {
      id,
      order: between(0, 49),
      product: pick(VALUES.product),
      amount,
      gift: pick(VALUES.gift),
    });
  }

  rebranding(id = this.random.between(1, 4)) {
    return this.change(
      "products",
      { id, brand: this.random.pick(VALUES.brand) },
      Math.floor(this.moment() / 1000),
    );
  }

  statuses(ids, status) {
    return ids.map((id) => ({ ...this.change("orders", { id, status }), type: "update" }));
  }

  /** The second kind rewrites rows whose brand is about to be repaired. */
  next(round) {
    const { between, pick } = this.random;
    return [
      () => [this.order(between(0, 49)), this.line(between(0, 170)), this.line(between(0, 170))],
      () => [this.rebranding(), ...this.statuses(times(50, String), `step ${round}`)],
      () => [this.rebranding(), ...this.statuses([between(0, 49)], pick(VALUES.status))],
    ][round % 3]();
  }

  /** Mostly of one rollup's columns, with some that it cannot answer. */
  plan(rollup = this.random.pick(cube.rollups), width = Infinity) {
    const { between, chance, pick } = this.random;
    const field = (name, grain) => ({ name: grain ?? name, column: name, type: lines.columns[name], grain });
    const column = () => pick(chance(0.95) ? rollup.by : dimensions);
    const columns = new Set(times(width === 1 ? 0 : between(0, 2), column));
    const grain = width !== 1 && chance(0.4) && pick(["minute", "hour", "hour", "day", "day", "day", "week"]);
    const fields =
      width === 1
        ? [field("user")]
        : [...Array.from(columns, (name) => field(name)), ...(grain ? [field("at", grain)] : [])];
    const known = rollup.totals.length > 0 ? rollup.totals : [measures.buyers, countDistinct("brand")];
    const totals = times(width === 1 ? 0 : between(fields.length > 0 ? 0 : 1, 2), (at) => ({
      ...pick(chance(0.95) ? known : Object.values(measures)),
      name: `total${at}`,
      type: { kind: "integer" },
    }));
    const among = (of) => ({ test: "in", of, values: times(2, () => pick(VALUES[of].slice(0, -1))) });
    const edge = (test, day) => ({
      test,
      of: "at",
      value: chance(0.8) ? this.zone.startOf(FIRST_DAY + day) : this.moment(day),
    });
    const day = between(0, DAYS - 1);
    const period = pick([
      and(),
      and(edge(">=", day), edge("<", day + 1)),
      and(edge(">=", day - 3), edge("<", day + 3)),
      or(edge(">=", day), isNull("at")),
      not(and(edge(">=", day), edge("<", day + 1))),
    ]);
    const filter = pick([
      and,
      and,
      () => among(column()),
      () => not(among(column())),
      () => pick([isNull(column()), or(among(column()), edge("<", day))]),
      () => (width === 1 ? and() : { test: "inPlan", of: "user", plan: this.plan(cube.rollups.at(-1), 1) }),
    ])();
    return {
      ...wholeTable(lines, chance(0.9) ? this.zone : new Zone("Asia/Tokyo")),
      ...{ grouped: true, fields, totals, where: and(period, filter) },
      order: fields.map(({ name }) => ({ name, descending: false })),
    };
  }
}

const rollupsIn = ({ sql }) => sql.match(/(?<=rollup of lines by ).*?(?=, for)/g) ?? [];

test.each(seeds(1))("rollups are used, and never change an answer: seed %i", async (seed) => {
  const timezone = ["Asia/Kathmandu", "Europe/Lisbon", "UTC"][seed % 3];
  const history = new History(randomFrom(seed), new Zone(timezone));
  const model = kit.model({ timezone, cubes: [cube] });
  await using clocked = await Clocked.open(model, { rollupDayRowsMin: 1, rollupPauseMs: 1 });
  const used = [];
  const check = async (count) => {
    const { reader } = clocked.warehouse;
    for (const plan of times(count, () => history.plan())) {
      used.push(...rollupsIn(await reader.translate(plan)));
      const [rows, scanned] = [await reader.query(plan), []];
      await reader.scan(plan, async (page) => void scanned.push(...page), new AbortController().signal);
      expect(rows).toEqual(scanned);
    }
  };

  await clocked.send("db", [
    ...times(3, (at) => history.rebranding(at + 1)),
    ...times(50, (id) => history.order(id)),
    ...times(150, (id) => history.line(id)),
  ]);
  await clocked.sink.rolledUp();
  await check(40);
  for (let round = 0; round < 4; round++) {
    await clocked.send("db", history.next(round));
    if (round === 2) await clocked.restart({ crash: true });
    await check(15);
    if (round < 2) await clocked.sink.rolledUp();
  }
  expect(new Set(used)).toEqual(new Set(["brand, day", "product, status, day", "gift, hour", "brand, user"]));
  expect(clocked.warnings).toEqual([]);
});

test("an order's change of status undoes only the rollups that have the status", async () => {
  const history = new History(randomFrom(1), new Zone("UTC"));
  history.moment = () => FIRST_DAY * DAY_MS;
  await using clocked = await Clocked.open(kit.model({ cubes: [cube] }), {
    rollupDayRowsMin: 1,
    rollupPauseMs: 1,
  });
  const rollupFor = async (column) => {
    const fields = [{ name: column, column, type: lines.columns[column] }];
    return rollupsIn(
      await clocked.sink.translate({ ...wholeTable(lines, history.zone), grouped: true, fields }),
    ).length;
  };
  const opening = [
    history.rebranding(1),
    ...times(50, (id) => history.order(id)),
    ...times(20, (id) => history.line(id)),
  ];
  await clocked.send(
    "db",
    opening.map((change) => ({ ...change, type: "insert" })),
  );
  await clocked.sink.rolledUp();
  expect([await rollupFor("brand"), await rollupFor("status")]).toEqual([1, 1]);
  clocked.sinkOptions.rollupPauseMs = 60_000;
  await clocked.restart();
  await clocked.send("db", history.statuses(times(50, String), "done"));
  expect([await rollupFor("brand"), await rollupFor("status")]).toEqual([1, 0]);
});
