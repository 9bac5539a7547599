import { describe, expect, test } from "bun:test";
import { type ShopOptions, type SimulatedRecord, simulateShop } from "./mod.ts";

type Cells = Record<string, string | number | null>;
interface Change {
  table: string;
  type: string;
  ts: number;
  xid?: number;
  xoffset?: number;
  commit?: boolean;
  data: Cells;
  old?: Cells;
}
interface Log {
  common: Record<string, string>;
  page?: Cells;
  displays?: Cells[];
  actions?: Cells[];
  ts: number;
}

const HOUR_MS: number = 3_600_000;
const START_MS: number = Date.parse("2026-03-05T00:00:00+08:00");
const TIDY: Partial<ShopOptions> = { duplicates: 0, late: 0, disorderMs: 0 };
const SMALL: Partial<ShopOptions> = { ...TIDY, users: 200, devices: 300, recordsPerDay: 20_000 };

function run(hours: number, options: Partial<ShopOptions>): SimulatedRecord[] {
  const records: SimulatedRecord[] = [];
  for (const record of simulateShop({ startMs: START_MS, ...options })) {
    if (record.sendAtMs >= START_MS + hours * HOUR_MS) break;
    records.push(record);
  }
  return records;
}

function parse<T>(records: SimulatedRecord[], source: string): T[] {
  return records.filter((record) => record.source === source).map(({ line }): T => JSON.parse(line));
}

function inserted(changes: Change[], table: string): Cells[] {
  return changes.filter((c) => c.table === table && c.type.endsWith("insert")).map(({ data }) => data);
}

function cents(rows: Cells[], column: string): number {
  return rows.reduce((total, row) => total + Math.round(Number(row[column]) * 100), 0);
}

describe("three days of the default shop", () => {
  const records = run(72, TIDY);
  const traffic = records.filter(({ sendAtMs }) => sendAtMs > START_MS);
  const changes = parse<Change>(records, "cdc");
  const logs = parse<Log>(records, "applog");
  const rows = (table: string): Cells[] => inserted(changes, table);

  test("open with a bootstrap of every dimension", () => {
    const opening = changes.slice(0, records.length - traffic.length);
    expect(opening.filter(({ type }) => type === "bootstrap-start")).toHaveLength(13);
    expect(opening.filter(({ type }) => type === "bootstrap-complete")).toHaveLength(13);
    expect(new Set(rows("base_province").map((row) => row.area_code)).size).toBe(34);
    expect(inserted(opening, "user_info")).toHaveLength(5_000);
    expect(inserted(opening, "sku_info")).toHaveLength(300);
  });

  test("send the records asked for, 72% of them logs, mostly in the evening", () => {
    const byHour = Map.groupBy(traffic, ({ sendAtMs }) => Math.floor((sendAtMs - START_MS) / HOUR_MS) % 24);
    expect(Math.abs(traffic.length / 450_000 - 1)).toBeLessThan(0.02);
    expect(Math.abs(logs.length / traffic.length - 0.72)).toBeLessThan(0.01);
    expect(byHour.get(21)?.length).toBeGreaterThan(8 * (byHour.get(4)?.length ?? Infinity));
  });

  test("never log twice for one device and millisecond", () => {
    expect(new Set(logs.map(({ common, ts }) => `${common.mid} ${ts}`)).size).toBe(logs.length);
  });

  test("write decimals with two places and review ids as bare 19-digit numbers", () => {
    const first = (table: string): string => records.find(({ line }) => line.includes(table))?.line ?? "";
    expect(first("order_info")).toMatch(/"feight_fee_reduce":0\.00,/);
    expect(first("comment_info")).toMatch(/"data":\{"id":\d{19},/);
  });

  test("number the changes of a transaction and commit the last", () => {
    const transactions = Map.groupBy(changes, ({ xid }) => xid);
    transactions.delete(undefined);
    const broken = [...transactions.values()].filter((parts) =>
      parts.some(({ xoffset, commit }, at) => (at === parts.length - 1 ? !commit : commit || xoffset !== at)),
    );
    expect(broken).toEqual([]);
  });

  test("report in `old` exactly what an update changed", () => {
    const current = new Map<string, Cells>();
    const wrong = changes.filter(({ table, type, data, old }) => {
      const before = current.get(`${table} ${data.id}`);
      current.set(`${table} ${data.id}`, data);
      if (type !== "update" || table === "favor_info") return false; // JSON.parse rounds its ids.
      const changed = Object.entries(before ?? {}).filter(([name, value]) => data[name] !== value);
      return JSON.stringify(Object.fromEntries(changed)) !== JSON.stringify(old);
    });
    expect(wrong).toEqual([]);
  });

  test("make every order add up to the cent", () => {
    const linesByOrder = Map.groupBy(rows("order_detail"), (line) => line.order_id);
    const wrong = rows("order_info").filter((order) => {
      const lines = linesByOrder.get(order.id) ?? [];
      const own = (column: string): number => cents([order], column);
      const saved = own("activity_reduce_amount") + own("coupon_reduce_amount");
      return (
        cents(lines, "split_total_amount") + own("feight_fee") !== own("total_amount") ||
        cents(lines, "split_activity_amount") + cents(lines, "split_coupon_amount") !== saved ||
        own("original_total_amount") - saved + own("feight_fee") !== own("total_amount")
      );
    });
    expect(rows("order_detail_activity").length).toBeGreaterThan(100);
    expect(rows("order_detail_coupon").length).toBeGreaterThan(100);
    expect(wrong).toEqual([]);
  });

  test("take orders down every legal path and no other", () => {
    const histories = Map.groupBy(rows("order_status_log"), (entry) => entry.order_id).values();
    const paths = new Set(histories.map((entries) => entries.map((entry) => entry.order_status).join(" ")));
    paths.delete("1001");
    const onward = ["1002", "1002 1004", "1002 1005", "1002 1005 1006", "1003"];
    expect([...paths].sort()).toEqual(onward.map((path) => `1001 ${path}`));
  });

  test("put a few users on every risk list, and some on two", () => {
    const offenders = (found: Cells[], min: number, key: string): unknown[] =>
      [...Map.groupBy(found, (row) => row.user_id)]
        .filter(([, own]) => new Set(own.map((row) => row[key])).size >= min)
        .map(([user]) => user);
    const badReviews = rows("comment_info").filter((row) => row.appraise === "1203");
    const spent = changes.filter(({ data }) => data.coupon_status === "1403").map(({ data }) => data);
    const spenders = offenders(spent, 3, "id");
    const lists = [
      offenders(rows("order_refund_info"), 3, "order_id"),
      offenders(badReviews, 3, "order_id"),
      offenders(rows("complaint_info"), 2, "id"),
      offenders(rows("coupon_use"), 10, "id").filter((user) => !spenders.includes(user)),
    ];
    for (const list of lists) expect(list.length).toBeWithin(1, 20);
    expect(new Set(lists.flat()).size).toBeLessThan(lists.flat().length);
  });

  test("have a few devices on which many accounts claim coupons", () => {
    const claims = logs.filter(({ actions }) => actions?.[0]?.action_id === "get_coupon");
    const farms = [...Map.groupBy(claims, ({ common }) => common.mid).values()].filter(
      (own) => new Set(own.map(({ common }) => common.uid)).size >= 3,
    );
    expect(farms.length).toBeWithin(2, 6);
  });
});

test("the seed alone decides the stream", () => {
  expect(run(2, { ...SMALL, seed: 7 })).toEqual(run(2, { ...SMALL, seed: 7 }));
  expect(run(2, { ...SMALL, seed: 7 })).not.toEqual(run(2, { ...SMALL, seed: 8 }));
});

test("mess repeats and reorders lines, but neither adds nor loses one", () => {
  const messy = run(13, { ...SMALL, duplicates: 0.1, late: 0.1, lateMaxMs: HOUR_MS / 2, disorderMs: 5_000 });
  const sent = new Set(messy.map(({ line }) => line));
  const known = new Set(run(13, SMALL).map(({ line }) => line));
  const times = messy.map(({ sendAtMs }) => sendAtMs);
  const logs = messy.filter(({ source }) => source === "applog");
  expect(run(12, SMALL).filter(({ line }) => !sent.has(line))).toEqual([]);
  expect([...sent].filter((line) => !known.has(line))).toEqual([]);
  expect(messy.length / sent.size).toBeWithin(1.06, 1.12);
  expect(logs.some(({ line, sendAtMs }) => sendAtMs - JSON.parse(line).ts > HOUR_MS / 4)).toBe(true);
  expect(times).toEqual(times.toSorted((a, b) => a - b));
});

test("DATETIME columns follow the shop's zone across a change of clocks", () => {
  const newYork = parse<Change>(
    run(96, { ...SMALL, recordsPerDay: 2_000, timezone: "America/New_York" }),
    "cdc",
  );
  const kolkata = parse<Change>(run(24, { ...SMALL, recordsPerDay: 2_000, timezone: "Asia/Kolkata" }), "cdc");
  const offsetsInHours = (all: Change[]): number[] => [
    ...new Set(
      all
        .filter(({ type }) => type === "insert")
        .flatMap(({ ts, data }) =>
          data.create_time ? [Date.parse(`${data.create_time}Z`) - ts * 1_000] : [],
        )
        .map((offsetMs) => offsetMs / HOUR_MS),
    ),
  ];
  expect(offsetsInHours(newYork)).toEqual([-5, -4]);
  expect(offsetsInHours(kolkata)).toEqual([5.5]);
});

test("displaysPerPage and hotSkuShare set the shape of the load", () => {
  const records = run(24, { ...SMALL, displaysPerPage: 1, hotSkuShare: 0.5 });
  const pages = parse<Log>(records, "applog").filter(({ page }) => page);
  const lines = inserted(parse<Change>(records, "cdc"), "order_detail");
  expect(pages.flatMap(({ displays }) => displays ?? []).length / pages.length).toBeWithin(0.95, 1.05);
  expect(lines.filter((line) => line.sku_id === 1).length / lines.length).toBeWithin(0.46, 0.6);
});

test("firstId lifts the ids of new rows, and leaves those of the bootstrap", () => {
  const changes = parse<Change>(run(24, { ...SMALL, firstId: 5_000 }), "cdc");
  const users = changes.filter(({ table, type }) => table === "user_info" && type === "bootstrap-insert");
  expect(users.at(-1)?.data.id).toBe(200);
  for (const table of ["user_info", "order_info"]) {
    const added = changes.filter((change) => change.table === table && change.type === "insert");
    expect(added.slice(0, 2).map(({ data }) => data.id)).toEqual([5_000, 5_001]);
  }
});

test("a shop of one user, device and SKU still keeps its pace", () => {
  expect(run(24, { ...SMALL, users: 1, devices: 1, skus: 1 }).length).toBeWithin(19_000, 21_000);
});

test("an option out of range is refused by name", () => {
  expect(() => run(1, { late: 2 })).toThrow("late must be between 0 and 1, got 2");
  expect(() => run(1, { users: 0 })).toThrow("users must be a whole number from 1, got 0");
});
