import { expect, setSystemTime, test } from "bun:test";
import { changeSource, cube, id, model, table, time } from "../../modules/model/mod.ts";
import { randomFrom, times } from "../exactness/random.ts";
import { rebuild } from "../rebuild/bank.ts";
import { DAY, insert, ms, NOON, page, remove, SECOND, update } from "../support/records.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";

const refund = (id, user_id, create_time = NOON) => ({ id, user_id, order_id: id, create_time });
const refunds = (user, count) =>
  times(count, (at) => insert("order_refund_info", refund(100 * user + at, user)));
const complaints = (user, count) =>
  times(count, (at) => insert("complaint_info", refund(100 * user + at, user)));

const verdict = (shop, user) => shop.get(`/v1/risk/users/${user}?date=${DAY}`);
const blacklist = async (shop) => (await shop.bi(`risk/blacklist?date=${DAY}`)).map(Object.values);
const strike = async (shop, path) => (await shop.request(`/v1/risk/${path}`, { method: "DELETE" })).json();

test("a verdict gives each list's count and rule, and a query of the rows behind it", async () => {
  await using shop = await openWarehouse();
  await shop.send("cdc", [...refunds(1, 3), ...complaints(1, 2), ...refunds(2, 4)]);
  const { data, meta } = await (await shop.request(`/v1/risk/users/1?date=${DAY}`)).json();
  expect(data).toMatchObject({
    user_id: "1",
    blacklisted: true,
    reasons: ["refunds", "complaints"],
    evidence: [
      { list: "refunds", on_list: true, count: 3, min: 3, window_days: 7, from: "2024-02-28T00:00:00+08:00" },
      { list: "bad-reviews", on_list: false, count: 0 },
      { list: "complaints", on_list: true, count: 2 },
      { list: "coupon-abuse", on_list: false, count: 0, used: 0 },
    ],
  });
  expect(meta.warnings).toContain("comment_info has never been received, so it counts as empty");
  const details = await shop.query(data.evidence[0].query);
  expect(details.map((row) => row["refunds.order_id"])).toEqual(["100", "101", "102"]);
  expect(await verdict(shop, 2)).toMatchObject({ blacklisted: false, reasons: ["refunds"] });
  expect(await verdict(shop, encodeURIComponent("' OR 1=1/茶"))).toMatchObject({
    user_id: "' OR 1=1/茶",
    reasons: [],
  });
});

test("lists and verdicts follow the stored rules, across a restart", async () => {
  using folder = scratchFolder();
  const open = () => openWarehouse({ FRESHET_DATA_DIR: folder.path });
  {
    await using shop = await open();
    const old = insert("order_refund_info", refund(7, 1, "2024-02-20 00:00:00"));
    await shop.send("cdc", [old, ...refunds(1, 1), ...complaints(1, 2)]);
    await shop.put("/v1/risk/rules/refunds", { min: 2 });
    expect(await blacklist(shop)).toEqual([]);
    expect((await shop.put("/v1/risk/rules/refunds", { window_days: 15 })).data).toMatchObject({
      min: 2,
      window_days: 15,
      default: { min: 3, window_days: 7 },
    });
  }
  await using shop = await open();
  const { data, meta } = await (await shop.request(`/v1/bi/risk/refunds?date=${DAY}`)).json();
  expect([data, meta.from]).toEqual([[{ user_id: "1", count: 2 }], "2024-02-20T00:00:00+08:00"]);
  expect(await shop.bi(`risk/refunds?date=${DAY}&min=3&status=paid`)).toEqual([]);
  expect(await shop.bi(`risk/refunds?from=2024-02-21&to=${DAY}`)).toEqual([]);
  expect(await blacklist(shop)).toEqual([["1", ["refunds", "complaints"]]]);
  expect((await verdict(shop, 1)).blacklisted).toBe(true);
  expect((await strike(shop, "rules/refunds")).data).toMatchObject({ min: 3, window_days: 7 });
  expect((await verdict(shop, 1)).blacklisted).toBe(false);
});

test("the blacklist adds those listed by hand and drops those cleared, until their entries expire", async () => {
  await using shop = await openWarehouse();
  await shop.send("cdc", [...refunds(1, 3), ...complaints(1, 2)]);
  const expires_at = Date.now() + 3_600_000;
  await shop.put("/v1/risk/blacklist/9", { reason: "chargeback", expires_at });
  await shop.put("/v1/risk/blacklist/11", { reason: "stolen card" });
  const { data } = await shop.put("/v1/risk/cleared/1", {
    reason: "a faulty batch",
    expires_at: "2999-01-31",
  });
  expect(data).toMatchObject({ user_id: "1", expires_at: "2999-02-01T00:00:00+08:00", by: "(owner)" });
  expect(await blacklist(shop)).toEqual([
    ["9", ["manual"]],
    ["11", ["manual"]],
  ]);
  expect(await verdict(shop, 1)).toMatchObject({ blacklisted: false, cleared: { reason: "a faulty batch" } });
  expect(await verdict(shop, 9)).toMatchObject({ blacklisted: true, listed: { reason: "chargeback" } });
  expect((await shop.put("/v1/risk/blacklist/1", { reason: "again" })).meta.warnings).toHaveLength(1);
  expect((await verdict(shop, 1)).blacklisted).toBe(false);

  expect((await strike(shop, "cleared/1")).data).toEqual({ user_id: "1", deleted: true });
  expect((await strike(shop, "cleared/1")).data.deleted).toBe(false);
  setSystemTime(expires_at);
  using _ = { [Symbol.dispose]: () => setSystemTime() };
  expect(await blacklist(shop)).toEqual([
    ["1", ["refunds", "complaints", "manual"]],
    ["11", ["manual"]],
  ]);
  expect(await verdict(shop, 9)).toMatchObject({ blacklisted: false, listed: null });
  expect((await shop.get("/v1/risk/blacklist")).map(({ user_id }) => user_id).sort()).toEqual(["1", "11"]);
});

test("the audit trail says who changed what and why, and only a risk token reaches it", async () => {
  await using shop = await openWarehouse({ FRESHET_ADMIN_TOKEN: "the-admin-token-of-this-test" });
  const call = async (token, method, path, body) => {
    const headers = { Authorization: `Bearer ${token}` };
    return (await shop.request(`/v1/${path}`, { method, headers, body: JSON.stringify(body) })).json();
  };
  const tokenOf = async (name, scope) =>
    (await call("the-admin-token-of-this-test", "POST", "tokens", { name, scopes: [scope] })).data.token;
  const [ann, reader] = [await tokenOf("ann", "risk"), await tokenOf("wall", "read")];
  await call(ann, "PUT", "risk/blacklist/7", { reason: "<b>fraud</b>" });
  await call(ann, "PUT", "risk/rules/refunds", { min: 5 });
  await call(ann, "DELETE", "risk/blacklist/7?reason=mistake");
  for (const [method, path] of [
    ["GET", "audit"],
    ["GET", "users/7"],
    ["DELETE", "rules/refunds"],
    ["PUT", "cleared/7"],
  ])
    expect((await call(reader, method, `risk/${path}`)).error.code).toBe("insufficient_scope");

  expect((await call(ann, "GET", "risk/audit")).data).toMatchObject([
    { id: 3, by: "ann", action: "delete", kind: "blacklist", target: "7", reason: "mistake", value: null },
    { action: "put", kind: "rules", target: "refunds", reason: null, value: { min: 5, window_days: 7 } },
    { action: "put", kind: "blacklist", target: "7", reason: "<b>fraud</b>", value: { expires_at: null } },
  ]);
  expect((await call(ann, "GET", "risk/audit?user_id=7&before=3")).data).toMatchObject([{ id: 1 }]);
});

test("a bad request says what is wrong, and changes nothing", async () => {
  await using shop = await openWarehouse();
  for (const [path, body, message] of [
    ["rules/refund", { min: 1 }, "Did you mean refunds?"],
    ["rules/refunds", { min: 0 }, "min: must be a whole number from 1"],
    ["rules/refunds", { window_days: 1.5 }, "window_days: must be a whole number from 1 to"],
    ["rules/refunds", { windowDays: 3 }, "Did you mean window_days?"],
    ["rules/refunds", {}, "give min, window_days or both"],
    ["blacklist/1", undefined, "The body must be JSON, with reason, expires_at"],
    ["blacklist/1", { reason: " " }, "reason: must say why"],
    ["blacklist/1", { reason: "x".repeat(70_000) }, "at most 65536 bytes"],
    ["cleared/1", { reason: "x", expires_at: "soon" }, "expires_at is not like"],
    ["cleared/1", { reason: "x", expires_at: 2e9 }, "expires_at has passed: it is 1970"],
    [`cleared/${"1".repeat(513)}`, { reason: "x" }, "Cannot read user_id"],
  ]) {
    expect((await shop.put(`/v1/risk/${path}`, body)).error?.message).toContain(message);
  }
  expect(await shop.get("/v1/risk/audit")).toEqual([]);
});

test("devices are listed with the accounts that claimed coupons on them", async () => {
  await using shop = await openWarehouse();
  const act = (mid, uid, at, action_id = "get_coupon") => ({
    ...page(mid, NOON, {}, { uid }),
    actions: [{ action_id, ts: ms(NOON) + at }],
  });
  await shop.send("applog", [
    ...["11", "9", "9", "10", undefined].map((uid, at) => act("farm", uid, at)),
    ...[act("family", "1", 0), act("family", "2", 0), act("family", "3", 0, "cart_add")],
  ]);
  expect(await shop.bi(`risk/coupon-devices?date=${DAY}`)).toEqual([
    { mid: "farm", count: 3, claims: 5, user_ids: ["9", "10", "11"] },
  ]);
});

test("a verdict is never stale, whichever way rows come, move and go", async () => {
  await using shop = await openWarehouse();
  const { between, chance, pick } = randomFrom(1);
  const rows = new Map();
  for (let step = 1; step <= 25; step++) {
    const row = refund(between(1, 8), between(1, 3), pick([NOON, NOON, "2024-01-01 00:00:00"]));
    const [before, rest] = [rows.get(row.id), { ts: SECOND + step }];
    let change = before
      ? update("order_refund_info", row, before, rest)
      : insert("order_refund_info", row, rest);
    rows.set(row.id, row);
    if (before && chance(0.4) && rows.delete(row.id)) change = remove("order_refund_info", before, rest);
    await shop.send("cdc", [change]);
    const users = [1, 2, 3];
    const counts = await Promise.all(
      users.map(async (user) => (await verdict(shop, user)).evidence[0].count),
    );
    const counted = [...rows.values()].filter(({ create_time }) => create_time === NOON);
    expect(counts).toEqual(users.map((user) => counted.filter(({ user_id }) => user_id === user).length));
  }
});

test("verdicts in memory follow midnight, a new window and a rebuild, as the lists do", async () => {
  setSystemTime(ms(`${DAY} 23:59:59`));
  using _ = { [Symbol.dispose]: () => setSystemTime() };
  await using shop = await openWarehouse();
  const bothCount = async (count) => {
    // Enough for the last ones to come from memory.
    for (let asked = 0; asked < 8; asked++)
      expect((await shop.get("/v1/risk/users/1")).evidence[0].count).toBe(count);
    expect(await shop.bi("risk/refunds?min=1")).toEqual([{ user_id: "1", count }]);
  };
  const weekOld = insert("order_refund_info", refund(1, 1, "2024-02-28 00:00:00"));
  await shop.send("cdc", [weekOld, ...refunds(1, 2)]);
  await bothCount(3);
  setSystemTime(ms("2024-03-06 00:00:00"));
  await bothCount(2);
  await shop.put("/v1/risk/rules/refunds", { window_days: 8 });
  await bothCount(3);

  const { runner } = shop.freshet.warehouse;
  await rebuild(shop);
  expect(shop.freshet.warehouse.runner === runner).toBe(false);
  await shop.send("cdc", [insert("order_refund_info", refund(2, 1))]);
  await bothCount(4);
  await shop.send("cdc", [insert("order_refund_info", refund(3, 1))]);
  await bothCount(5);
});

const bounces = table("dwd_mail_bounce", {
  grain: "one row per bounce",
  time: "at",
  from: changeSource("mail").table("bounce", { key: "id", columns: { id: id(), sender: id(), at: time() } }),
});
const mailModel = (list) => {
  const rule = { min: 1, windowDays: 1 };
  const lists = [
    { name: "bounces", description: "", cube: "bounces", subject: "sender", counted: "count", rule, ...list },
  ];
  return model({
    cubes: [cube("bounces", bounces, { dimensions: ["sender"] })],
    risk: { subject: "sender", listsMin: 1, lists },
  });
};

test("any model may have risk lists, whose members are checked at the start", async () => {
  await using mail = await openWarehouse({}, mailModel());
  await mail.send("mail", [insert("bounce", { id: 1, sender: "eve", at: NOON })]);
  expect(await blacklist(mail)).toEqual([["eve", ["bounces"]]]);
  expect(await verdict(mail, "eve")).toMatchObject({ sender: "eve", blacklisted: true });
  await expect(openWarehouse({}, mailModel({ counted: "size" }))).rejects.toThrow(
    "bounces has no measure size",
  );
});
