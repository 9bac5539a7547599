import { expect, test } from "bun:test";
import { Hono } from "hono";
import { Metrics } from "../../api/http/metrics.ts";
import { readPage } from "../support/docs.ts";
import { openWarehouse } from "../support/warehouse.ts";

const [{ rules }] = Bun.YAML.parse(readPage("infra/alerts.yml")).groups;

test("every metric that an alert names is served", async () => {
  await using shop = await openWarehouse();
  const { warehouse, extensions } = shop.freshet;
  // These two have a status only beside their servers.
  const others = { status: () => ({ mysql: { behind_bytes: 0 }, group: { processes: 1 } }) };
  const metrics = new Metrics(warehouse, [...extensions, others]);
  const text = await (await new Hono().get("/", (context) => metrics.scrape(context)).request("/")).text();
  const served = Array.from(text.matchAll(/^# TYPE (\w+) (\w+)/gm), ([, name, type]) =>
    type === "histogram" ? `${name}_count` : name,
  );
  const named = rules.flatMap(({ expr }) => expr.match(/\b(freshet|process)_\w+/g) ?? []);
  expect(named).not.toBeEmpty();
  expect(named.filter((name) => !served.includes(name))).toEqual([]);
});

test("the operations page names every alert, and no other", () => {
  const named = new Set(readPage("docs/operations.md").match(/\bFreshet[A-Z]\w+/g));
  expect(named).toEqual(new Set(rules.map(({ alert }) => alert)));
});
