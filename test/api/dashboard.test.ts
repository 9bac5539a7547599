import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sameTimeBefore } from "../../api/dashboard/web/client/days.ts";
import { periodAt, withGaps } from "../../api/dashboard/web/explore/periods.ts";
import { CHINESE } from "../../api/dashboard/web/text/chinese.ts";
import { ROOT } from "../support/process.ts";
import { openWarehouse } from "../support/warehouse.ts";

test("the page and its files need no token, and nothing else is served with them", async () => {
  await using warehouse = await openWarehouse({ FRESHET_ADMIN_TOKEN: "a-token-that-is-long-enough" });
  const page = await warehouse.request("/");
  expect(page.headers.get("Content-Security-Policy")).toStartWith(
    "default-src 'none'; script-src 'self' 'sha256-",
  );
  expect(await page.text()).toContain('src="assets/main.tsx"');

  const script = await warehouse.request("/assets/client/days.ts");
  expect(script.headers.get("Content-Type")).toStartWith("text/javascript");
  expect(await script.text()).not.toContain(": string");
  const headers = { "If-None-Match": script.headers.get("ETag") };
  expect((await warehouse.request("/assets/client/days.ts", { headers })).status).toBe(304);

  for (const name of ["tsconfig.json", "..%2Ffiles.ts", "lib/zod.js", "client"])
    expect((await warehouse.request(`/assets/${name}`)).status).toBe(404);
  expect((await warehouse.post("/v1/live", '{"paths": ["/v1/status"]}')).status).toBe(401);
});

test("every phrase has its Chinese, with the same blanks", () => {
  const web = join(ROOT, "api/dashboard/web");
  const phrases = [...new Bun.Glob("**/*.{ts,tsx}").scanSync(web)].flatMap((path) =>
    [...readFileSync(join(web, path), "utf8").matchAll(/\bt\(\s*"([^"]+)"/g)].map(([, phrase]) => phrase),
  );
  const blanks = (text) =>
    text
      ?.match(/\{\d\}/g)
      ?.sort()
      .join() ?? text?.slice(0, 0);
  expect(phrases.length).toBeGreaterThan(100);
  expect(phrases.filter((phrase) => blanks(CHINESE.get(phrase)) !== blanks(phrase))).toEqual([]);
});

test.each([
  ["2024-03-01", "2024-03-01", { from: "2024-02-29", to: "2024-02-29T09:30" }],
  ["2024-02-24", "2024-03-01", { from: "2024-02-17", to: "2024-02-23T09:30" }],
  ["2024-03-01", "2024-03-03", { from: "2024-02-27", to: "2024-02-27T09:30" }],
  ["2024-02-28", "2024-02-29", { from: "2024-02-26", to: "2024-02-27" }],
])("at 09:30 on 1 March, %s to %s is compared with as much time before", (from, to, before) => {
  expect(sameTimeBefore({ from, to }, "2024-03-01T09:30")).toEqual(before);
});

test.each([
  ["2024-02-01T00:00:00+08:00", "month", ["2024-02-01", "2024-02-29"]],
  ["2024-10-01", "quarter", ["2024-10-01", "2024-12-31"]],
  ["2024-12-30T00:00:00+08:00", "week", ["2024-12-30", "2025-01-05"]],
  ["2024-10-27T01:00:00+01:00", "hour", ["2024-10-27T01:00:00+01:00", "2024-10-27T00:59:59.999Z"]],
])("drilling into %s by %s takes the whole period", (start, grain, range) => {
  expect(periodAt(start, grain)).toEqual(range);
});

test("a chart shows the periods that have no rows, also across a change of the clocks", () => {
  const days = withGaps(["2024-10-26T00:00:00+01:00", "2024-10-29T00:00:00+00:00"], "day");
  expect(days.map((start) => start.slice(8, 10))).toEqual(["26", "27", "28", "29"]);
  expect(withGaps(["2024-03-31T00:00:00+00:00", "2024-03-31T02:00:00+01:00"], "hour")).toHaveLength(2);
  expect(withGaps(["2020-01-01T00:00:00Z", "2024-01-01T00:00:00Z"], "second")).toHaveLength(2);
});
