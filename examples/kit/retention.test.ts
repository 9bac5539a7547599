import { afterEach, expect, setSystemTime, test } from "bun:test";
import { testDriver } from "freshet/testing";
import model from "./retention.ts";

afterEach(() => setSystemTime());

test("readings go at the end of their week, and the days' totals stay", async () => {
  setSystemTime(new Date("2024-03-08T23:59Z"));
  await using power = await testDriver(model);
  await power.send("meters", [
    { meter: 1, units: 5, at: "2024-03-01 00:00" },
    { meter: 2, units: 7, at: "2024-03-02 09:00" },
  ]);
  expect(await power.rows("dwd_power_reading")).toHaveLength(2);

  setSystemTime(new Date("2024-03-09T00:00Z"));
  expect(await power.rows("dwd_power_reading")).toMatchObject([{ units: 7 }]);
  expect(await power.rows("dws_power_meter")).toMatchObject([{ meter: "2" }]);
  expect(await power.rows("dws_power_day")).toMatchObject([{ units: 5 }, { units: 7 }]);
});
