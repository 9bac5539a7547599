import { expect, test } from "bun:test";
import { testDriver } from "freshet/testing";
import model from "./dimensions.ts";

test("a sale shows its customer's city now, before and then, and customers are known as of any time", async () => {
  await using shop = await testDriver(model);
  await shop.insert("sales", [{ id: 1, customer_id: 7, at: "2024-01-15 10:00" }]);
  await shop.insert("customers", [{ id: 7, city: "Faro" }], { at: "2024-01-01" });
  const cities = () =>
    shop.values({ dimensions: ["sales.city_now", "sales.city_before", "sales.city_then"] });
  expect(await cities()).toEqual([["Faro", null, "Faro"]]);

  await shop.update("customers", [{ id: 7, city: "Braga" }], { at: "2024-03-01 12:00" });
  await shop.update("customers", [{ id: 7, city: "Porto" }], { at: "2024-02-01" });
  await shop.delete("customers", [{ id: 7 }], { at: "2024-04-01" });
  expect(await cities()).toEqual([["Braga", "Porto", "Faro"]]);

  const times = ["2023-12-31", "2024-01-31", "2024-03-01 11:59", "2024-03-01", "2024-04-01", undefined];
  const answers = await Promise.all(
    times.map((asOf) => shop.values({ dimensions: ["customers.city"], asOf })),
  );
  expect(answers.map(String)).toEqual(["", "Faro", "Porto", "Braga", "", ""]);
});
