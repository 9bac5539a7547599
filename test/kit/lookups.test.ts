import { expect, test } from "bun:test";
import { changeSource, id, model, table, text, time } from "../../modules/model/mod.ts";
import { Clocked } from "../retention/clocked.ts";

const endOf = (plan) => plan.valid_to;

test.each([
  ["takes", "valid_to"],
  ["computes from", time().from((plan) => plan.valid_to)],
  ["has another function read", time().from((plan) => endOf(plan))],
])("a row that %s the end of its dimension's version gets it once that version ends", async (_, until) => {
  const db = changeSource("db");
  const plans = table("plans", {
    grain: "version",
    from: db.table("plans", { key: "id", columns: { id: id(), name: text() } }).history(),
  });
  const calls = table("calls", {
    grain: "call",
    time: "at",
    from: db
      .table("calls", { key: "id", columns: { id: id(), plan: id(), at: time() } })
      .lookup(plans, { on: "plan", take: { name: "name", until } }),
  });
  const [begunMs, calledMs, endedMs] = [1, 2, 3].map((day) => Date.UTC(2024, 0, day));
  const change = (table, ms, data) => ({ database: "shop", table, type: "update", ts: ms / 1000, data });
  await using clocked = await Clocked.open(model({ tables: [calls] }));
  await clocked.send("db", [
    change("plans", begunMs, { id: 1, name: "basic" }),
    change("calls", calledMs, { id: 1, plan: 1, at: new Date(calledMs).toISOString() }),
  ]);
  await clocked.send("db", [change("plans", endedMs, { id: 1, name: "plus" })]);
  expect(await clocked.values("calls", ["name", "until"])).toEqual([["basic", endedMs]]);
});
