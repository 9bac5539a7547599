import { expect, test } from "bun:test";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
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

test("a signed change is stored with its line of the audit trail, or not at all", async () => {
  using folder = scratchFolder();
  const path = join(folder.path, "control.sqlite");
  const control = new SqliteControl(path);
  const shelf = control.shelf("rules");
  const signature = { atMs: 5, by: "ann", reason: "why" };
  await shelf.put("a", { min: 1 }, signature);
  await shelf.put("unsigned", 1);
  await control.shelf("others").put("a", 1, signature);
  await shelf.put("b", 2, signature);
  await shelf.remove("a", { ...signature, reason: null });
  const search = { kinds: ["rules"], limit: 10 };
  expect(await control.audit({ ...search, name: "a" })).toEqual([
    { ...signature, id: 4, kind: "rules", name: "a", value: null, reason: null },
    { ...signature, id: 1, kind: "rules", name: "a", value: { min: 1 } },
  ]);
  expect(await control.audit({ ...search, beforeId: 4, limit: 1 })).toMatchObject([{ name: "b" }]);

  const other = new DatabaseSync(path);
  other.exec("CREATE TRIGGER full BEFORE INSERT ON audit_trail BEGIN SELECT RAISE(ABORT, 'no room'); END");
  other.close();
  await expect(shelf.put("b", 3, signature)).rejects.toThrow("no room");
  await expect(shelf.remove("b", signature)).rejects.toThrow("no room");
  await shelf.put("c", 4);
  expect([await shelf.get("b"), await shelf.get("c")]).toEqual([2, 4]);
  await control.close();
});
