import type { Step } from "../layering/mod.ts";
import type { Row } from "../model/mod.ts";
import type { LedgerRules, Standing } from "./ledger.ts";
import { momentsOf, secondOf } from "./order.ts";

/** A ledger as the rows of a zipper table: one for each second in which the row came to differ. */
export function versionsOf(ledger: readonly Step[], rules: LedgerRules): Row[] {
  const versions: (Standing & { fromMs: number })[] = [];
  let standing: Standing | undefined;
  for (const moment of momentsOf(ledger)) {
    const before = standing;
    for (const steps of stagesOf(moment)) {
      standing = rules.after(before, steps);
      const fromMs = secondOf(steps.reduce((a, b) => (b.timeMs > a.timeMs ? b : a))) * 1000;
      // A step later in the binlog may carry an earlier second, and then it supersedes from there.
      while ((versions.at(-1)?.fromMs ?? -Infinity) >= fromMs) versions.pop();
      const last = versions.at(-1);
      if (last?.exists !== standing.exists || !rules.same(last.row, standing.row))
        versions.push({ ...standing, fromMs });
    }
  }
  return versions.map(({ row, exists, fromMs }, at) => ({
    ...row,
    version: at + 1,
    valid_from: fromMs,
    valid_to: versions[at + 1]?.fromMs ?? null,
    is_deleted: !exists,
  }));
}

/** Steps with no time share one moment, so their history is what was known at the end of each second. */
function stagesOf(moment: readonly Step[]): (readonly Step[])[] {
  if (!moment[0]?.untimed) return [moment];
  return moment.flatMap((step, at) => {
    const next = moment[at + 1];
    return next && secondOf(next) === secondOf(step) ? [] : [moment.slice(0, at + 1)];
  });
}
