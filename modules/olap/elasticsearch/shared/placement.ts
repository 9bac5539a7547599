// Rows cannot be moved between indices while other processes write them. So the first rows of a period
// decide for good whether it has an index, and the ledger takes only one such decision.
import type { Load } from "../bulk.ts";
import type { Place } from "../ledger.ts";
import { OTHER } from "../names.ts";
import type { Parts } from "../parts.ts";
import { type Days, type Documents, rowsIn } from "../writer.ts";
import type { SharedLedger } from "./ledger.ts";

interface Wish extends Place {
  readonly days: Days;
}

/** A flush's documents by the index that they go to, which then exists. Those of expired periods are left out. */
export async function placed(parts: Parts<SharedLedger>, documents: Documents): Promise<Load[]> {
  const { ledger, periods } = parts;
  const wishes = [...documents].flatMap(([table, all]) =>
    Array.from(
      Map.groupBy(all, ([day]) => periods.dateOf(day)),
      ([period, days]): Wish => ({ table, period, days }),
    ),
  );
  for (;;) {
    const loads = new Map<string, Load>();
    const open: Wish[] = [];
    for (const wish of wishes) {
      const { table, days } = wish;
      const period = ledger.homes.homeOf(wish);
      if (period !== null && ledger.homes.indicesOf(table).includes(period)) {
        const load = loads.getOrInsert(`${table}.${period}`, { table, period, items: [] });
        for (const [, items] of days) load.items.push(items);
      } else if (period !== null || !ledger.hasExpired(wish)) {
        open.push({ table, days, period: period ?? periods.around(wish.period) });
      }
    }
    if (open.length === 0) return [...loads.values()];
    await decide(parts, open);
  }
}

/** Another process may decide first, and otherwise. */
async function decide(parts: Parts<SharedLedger>, wishes: readonly Wish[]): Promise<void> {
  const { cluster, names, ledger, indices, periods } = parts;
  const [granted, refused]: [Place[], Place[]] = [[], []];
  for (const [table, ofTable] of Map.groupBy(wishes, ({ table }) => table)) {
    let count = ledger.homes.indicesOf(table).length;
    for (const [period, own] of Map.groupBy(ofTable, ({ period }) => period)) {
      const rows = rowsIn(own.flatMap(({ days }) => days));
      if (period === OTHER || periods.isNear(period) || periods.earnsIndex(table, period, rows, count)) {
        granted.push({ table, period });
        count++;
      } else refused.push({ table, period: periods.refusedWith(period) });
    }
  }
  await indices.create(granted);
  await cluster.persist(() => ledger.begin(names.of(granted)));
  await ledger.edit((homes) => {
    for (const place of granted) homes.decide(place, "granted");
    for (const place of refused) homes.decide(place, "refused");
  });
}
