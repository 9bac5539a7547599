import type { Query, Row } from "../model/mod.ts";
import { invalid } from "./errors.ts";
import type { PlannedQuery } from "./planned.ts";

const COLUMN = "compareDateRange";

/** With `compareDateRange`, the answer is that of each range in turn, and a column says which a row is of. */
export function planEachRange(query: Query, plan: (query: Query) => PlannedQuery): PlannedQuery {
  const { timeDimensions = [] } = query;
  const [compared, another] = timeDimensions.filter(({ compareDateRange }) => compareDateRange);
  if (!compared) return plan(query);
  if (another || compared.dateRange)
    invalid("Give compareDateRange on one time dimension, in place of its dateRange");
  const { compareDateRange: ranges = [], ...plain } = compared;
  const sections = ranges.map((dateRange) => ({
    label: [dateRange].flat().join(" - "),
    ...plan({
      ...query,
      timeDimensions: timeDimensions.map((own) => (own === compared ? { ...plain, dateRange } : own)),
    }),
  }));
  const { columns, zone } = sections[0] ?? invalid("compareDateRange needs a range");
  const run: PlannedQuery["run"] = async (runner, rowsMax, signal) => {
    const rows: Row[] = [];
    let total = 0;
    for (const section of sections) {
      const page = await section.run(runner, rowsMax - rows.length, signal);
      for (const row of page.rows) rows.push({ ...row, [COLUMN]: section.label });
      total += page.total ?? 0;
    }
    return { rows, total: query.total ? total : undefined };
  };
  const plans = sections.flatMap((section) => section.plans);
  return { columns: { [COLUMN]: { kind: "text" }, ...columns }, zone, plans, rowwise: null, run };
}
