import { expect } from "bun:test";
import { times } from "../../test/exactness/random.ts";
import { field, grouped, inserts, mark, PAIRS, THINGS, thing, total } from "./things.contract.ts";

/** What every sink promises of the other ways to read it. */
export function readingPromises(promise) {
  promise("a plan's translation has its table, columns and values, rows or none", async (sink) => {
    const where = { test: "in", of: "text", values: ["oolong"] };
    const asked = grouped([field("code")], [total("sum", "money")], { where });
    const empty = JSON.stringify(await sink.translate(asked));
    await sink.write(mark(1), inserts([thing(1, { text: "oolong" })]));
    for (const shown of [empty, JSON.stringify(await sink.translate(asked))])
      for (const part of ["things", "code", "money", "oolong"]) expect(shown).toContain(part);
  });

  promise("a table with rows takes more bytes than one without, where that is known", async (sink) => {
    await sink.write(mark(1), inserts(times(500, (id) => thing(id, { text: `${Math.sin(id)}` }))));
    const [filled, empty] = [await sink.bytesOf(THINGS), await sink.bytesOf(PAIRS)];
    if (sink.drop) expect(filled).toBeGreaterThan(empty);
    else expect([filled, empty]).toEqual([null, null]);
  });
}
