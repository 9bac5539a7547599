import { expect } from "bun:test";
import { times } from "../../test/exactness/random.ts";
import {
  change,
  field,
  grouped,
  inserts,
  mark,
  PAIRS,
  plan,
  THINGS,
  thing,
  total,
} from "./things.contract.ts";

/** What every sink promises of the other ways to read it. */
export function readingPromises(promise) {
  promise(
    "a scan gives pages of the rows as they were, while writes go on, until it is stopped",
    async (sink) => {
      const rows = times(12_000, (id) => thing(id, { label: `${id % 7}`, money: id }));
      await sink.write(mark(1), inserts(rows));
      const pages = [];
      const take = async (page) => {
        if (pages.push(page) > 1) return;
        await sink.write(mark(2), change(rows[11_000], null));
        await sink.sync?.();
      };
      const stop = new AbortController();
      await sink.scan(plan({ offset: 3, limit: 11_990 }), take, stop.signal);
      expect(pages.length).toBeGreaterThan(1);
      expect(pages.flat()).toEqual(rows.slice(3, 11_993));
      expect(
        await sink.scan(plan(), () => Promise.reject(new Error("full")), stop.signal).catch(String),
      ).toBe("Error: full");
      expect(await sink.scan(plan(), async () => stop.abort("left"), stop.signal).catch(String)).toBe("left");
    },
  );

  promise("a plan's translation has its table, columns and values, rows or none", async (sink) => {
    const where = { test: "in", of: "text", values: ["oolong"] };
    const asked = grouped([field("code")], [total("sum", "money")], { where });
    const empty = JSON.stringify(await sink.translate(asked));
    await sink.write(mark(1), inserts([thing(1, { text: "oolong" })]));
    for (const shown of [empty, JSON.stringify(await sink.translate(asked))])
      for (const part of ["things", "code", "money", "oolong"]) expect(shown).toContain(part);
  });

  promise("a table with rows takes more bytes than one without", async (sink) => {
    await sink.write(mark(1), inserts(times(500, (id) => thing(id, { text: `${Math.sin(id)}` }))));
    const [filled, empty] = [await sink.bytesOf(THINGS), await sink.bytesOf(PAIRS)];
    expect(filled).toBeGreaterThan(empty);
  });
}
