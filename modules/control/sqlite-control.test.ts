import { expect, test } from "bun:test";
import { join } from "node:path";
import { scratchFolder } from "../../test/support/warehouse.ts";
import { SqliteControl } from "./mod.ts";

test("a shelf keeps its own values by name, across a reopening", async () => {
  using folder = scratchFolder();
  const first = new SqliteControl(join(folder.path, "control.sqlite"));
  const [routes, others] = [first.shelf("routes"), first.shelf("others")];
  await routes.put("b'; --", { at: 1 });
  await routes.put("b'; --", { at: 2 });
  await routes.put("a", ["茶"]);
  await routes.put("gone", 0);
  await others.put("a", "other");
  await routes.remove("gone");
  await first.close();

  const second = new SqliteControl(join(folder.path, "control.sqlite"));
  expect([...(await second.shelf("routes").all())]).toEqual([
    ["a", ["茶"]],
    ["b'; --", { at: 2 }],
  ]);
  expect([await second.shelf("others").get("a"), await second.shelf("others").get("b")]).toEqual([
    "other",
    null,
  ]);
  await second.close();
});
