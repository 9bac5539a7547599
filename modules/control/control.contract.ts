import { expect, test } from "bun:test";

const signature = { atMs: 1_700_000_000_005, by: "ann", reason: "why" };
const search = { kinds: ["rules"], limit: 10 };

/** `fresh` gives, for `await using`, an empty place: `open()`, and `jamAudit()`, after which new lines fail with "no room". */
export function controlContract(fresh) {
  test("a shelf keeps its own values by name, across a reopening", async () => {
    await using place = await fresh();
    const first = await place.open();
    const [routes, others] = [first.shelf("routes"), first.shelf("Routes")];
    await routes.put("b", { at: 1 });
    await routes.put("b", { z: 2, a: 0.1 });
    await routes.put("a", ["茶"]);
    await routes.put("gone", 0);
    await others.put("a", false);
    await routes.remove("gone");
    await first.close();

    const second = await place.open();
    expect(JSON.stringify([...(await second.shelf("routes").all())])).toBe(
      '[["a",["茶"]],["b",{"z":2,"a":0.1}]]',
    );
    (await second.shelf("routes").get("a")).push("the caller's own");
    expect(await second.shelf("routes").get("a")).toEqual(["茶"]);
    expect([await second.shelf("Routes").get("a"), await second.shelf("Routes").get("b")]).toEqual([
      false,
      null,
    ]);
  });

  test("names are exact, whatever their case, letters or length", async () => {
    await using place = await fresh();
    const control = await place.open();
    const long = "名".repeat(30_000);
    const names = ["", "a", "A", "a ", "á", "😀", "😁", "b\\'; -- ?", "__proto__", `${long}1`, `${long}2`];
    const shelf = control.shelf("rules");
    for (const [at, name] of names.entries()) await shelf.put(name, { at, name }, signature);
    await control.shelf(long).put("a", 1);
    expect(await shelf.all()).toEqual(new Map(names.map((name, at) => [name, { at, name }])));
    for (const [at, name] of names.entries())
      expect(await control.audit({ ...search, name })).toMatchObject([{ name, value: { at } }]);
    expect(await control.shelf(long).get("a")).toBe(1);
  });

  test("a signed change is stored with its line of the audit trail, or not at all", async () => {
    await using place = await fresh();
    const control = await place.open();
    const shelf = control.shelf("rules");
    await shelf.put("a", { min: 1 }, signature);
    await shelf.put("unsigned", 1);
    await control.shelf("Rules").put("a", 1, signature);
    await shelf.put("b", 2, signature);
    await shelf.update("b", () => undefined, signature);
    await shelf.remove("a", { ...signature, reason: null });
    const lines = await control.audit({ ...search, name: "a" });
    expect(lines).toEqual([
      { ...signature, id: expect.any(Number), kind: "rules", name: "a", value: null, reason: null },
      { ...signature, id: expect.any(Number), kind: "rules", name: "a", value: { min: 1 } },
    ]);
    expect(await control.audit({ ...search, beforeId: lines[0].id })).toMatchObject([
      { name: "b" },
      { name: "a" },
    ]);
    expect(await control.audit({ ...search, limit: 1 })).toEqual([lines[0]]);

    await place.jamAudit();
    await expect(shelf.put("b", 3, signature)).rejects.toThrow("no room");
    await expect(shelf.remove("b", signature)).rejects.toThrow("no room");
    await shelf.put("c", 4);
    expect([await shelf.get("b"), await shelf.get("c")]).toEqual([2, 4]);
  });

  test("changes at once lose nothing, one first value wins, and a change that throws changes nothing", async () => {
    await using place = await fresh();
    const shelf = (await place.open()).shelf("counts");
    const firsts = await Promise.all([0, 1, 2].map((value) => shelf.putIfAbsent("n", value)));
    expect(firsts).toEqual([0, 0, 0]);
    await Promise.all(Array.from({ length: 20 }, () => shelf.update("n", (count) => count + 1)));
    await expect(shelf.update("n", () => BigInt("no"))).rejects.toThrow(SyntaxError);
    expect(await shelf.get("n")).toBe(20);
    await shelf.remove("n");
    expect(await shelf.putIfAbsent("n", 7)).toBe(7);
  });

  test("a watcher hears of its own shelf's changes, until it stops", async () => {
    await using place = await fresh();
    const control = await place.open();
    let heard = 0;
    const stop = control.shelf("rules").watch(() => heard++);
    await control.shelf("rules").put("a", 1);
    await control.shelf("rules").putIfAbsent("a", 2);
    await control.shelf("others").put("a", 1);
    await control.shelf("rules").remove("a");
    stop();
    await control.shelf("rules").put("a", 3);
    expect(heard).toBe(2);
  });
}
