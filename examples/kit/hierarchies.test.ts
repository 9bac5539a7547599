import { expect, test } from "bun:test";
import { testDriver } from "freshet/testing";
import model from "./hierarchies.ts";

test("each level drills down to the next, and a branch that moves takes its sales along", async () => {
  await using shop = await testDriver(model);
  const tree = [["Spain"], ["Galicia", 0], ["Asturias", 0], ["Vigo", 1], ["Lugo", 1], ["Oviedo", 2]];
  await shop.insert(
    "sales",
    [3, 4, 5].map((id) => ({ id, city_id: id, total: id })),
  );
  await shop.insert(
    "places",
    tree.map(([name, parent_id], id) => ({ id, name, parent_id })),
  );
  const under = (level, value, next) =>
    shop.values({
      measures: ["sales.total"],
      dimensions: [`sales.${next}`],
      filters: [{ member: `sales.${level}`, operator: "equals", values: [value] }],
    });
  expect(await under("country", "Spain", "region")).toEqual([
    ["Galicia", 7],
    ["Asturias", 5],
  ]);
  expect(await under("region", "Galicia", "city")).toEqual([
    ["Lugo", 4],
    ["Vigo", 3],
  ]);

  await shop.update("places", [{ id: 4, parent_id: 2 }]);
  expect(await under("country", "Spain", "region")).toEqual([
    ["Asturias", 9],
    ["Galicia", 3],
  ]);
});
