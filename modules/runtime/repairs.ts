import type { Zone } from "../calendar/mod.ts";
import type { Position } from "../ingestion/mod.ts";
import type { Enricher } from "../joins/mod.ts";
import type { Row, TableSchema, Value } from "../model/mod.ts";
import type { TableChanges } from "../olap/mod.ts";
import { ALWAYS, and, type Condition, isNull, or, type PlanRunner, wholeTable } from "../query/mod.ts";
import type { State } from "../state/mod.ts";

const ROWS_PER_STEP = 10_000;
/** Past this, a repair looks at every row of its time range rather than keep more values. */
const VALUES_MAX = 50_000;

/** Stored rows of one table that a dimension's change may have outdated. */
interface Repair {
  readonly table: string;
  /** The lookup values to search for, by column. Null for all. */
  values: Record<string, string[]> | null;
  /** Null for all time. */
  sinceMs: number | null;
  /** The log is not wholly reflected in the sink past here until this repair is done. */
  readonly openedAt: Position;
}

/** Rewrites facts whose dimension came or changed after them. The sink finds them, so no reverse index is kept. */
export class Repairs {
  /** Oldest first. Saved with the state; only the first is under way. */
  readonly #queue: Repair[];
  /** The last row that the first repair has looked at. After a restart it begins again. */
  #cursor: Row | null = null;

  constructor(
    state: State,
    private readonly enrichers: readonly Enricher[],
    private readonly zone: Zone,
  ) {
    this.#queue = state.note<Repair[]>("repairs", []);
  }

  get pending(): number {
    return this.#queue.length;
  }

  get oldestAt(): Position | undefined {
    return this.#queue[0]?.openedAt;
  }

  mark(table: string, column: string, value: string, sinceMs: number, position: Position): void {
    let repair = this.#queue.findLast(
      (queued, at) => queued.table === table && (at > 0 || this.#cursor === null),
    );
    if (!repair) {
      repair = { table, values: {}, sinceMs, openedAt: position };
      this.#queue.push(repair);
    }
    repair.sinceMs =
      repair.sinceMs === null || sinceMs === -Infinity ? null : Math.min(repair.sinceMs, sinceMs);
    if (repair.values === null) return;
    repair.values[column] ??= [];
    if (repair.values[column].push(value) > VALUES_MAX) repair.values = null;
  }

  /** Looks at the next rows of the oldest repair. The sink must hold every batch made so far. */
  async step(sink: PlanRunner): Promise<TableChanges | null> {
    const [repair] = this.#queue;
    const enricher = this.enrichers.find(({ table }) => table.name === repair?.table);
    if (!repair || !enricher) return null;
    const { table } = enricher;
    const sortKey = table.time === null ? table.key : [table.time, ...table.key];
    const rows = await sink.query({
      ...wholeTable(table, this.zone),
      where: and(marked(table, repair), this.#cursor ? after(this.#cursor, sortKey) : ALWAYS),
      order: sortKey.map((name) => ({ name, descending: false })),
      limit: ROWS_PER_STEP,
    });
    this.#cursor = rows[ROWS_PER_STEP - 1] ?? null;
    if (this.#cursor === null) this.#queue.shift();
    return { table, changes: await enricher.redo(rows) };
  }
}

function marked({ time, columns }: TableSchema, { values, sinceMs }: Repair): Condition {
  const stored = (of: string, value: string): Value => {
    const kind = columns[of]?.kind;
    if (kind === "id" || kind === "text" || kind === "label") return value;
    return kind === "hash" ? BigInt(value) : JSON.parse(value);
  };
  const among = Object.entries(values ?? {}).map(
    ([of, texts]): Condition => ({ test: "in", of, values: texts.map((text) => stored(of, text)) }),
  );
  const recent =
    time === null || sinceMs === null ? ALWAYS : or({ test: ">=", of: time, value: sinceMs }, isNull(time));
  return and(recent, values === null ? ALWAYS : or(...among));
}

/** The rows that sort after this one, with nulls last. */
function after(row: Row, [of, ...rest]: readonly string[]): Condition {
  if (of === undefined) return or();
  const value = row[of] ?? null;
  if (value === null) return and(isNull(of), after(row, rest));
  const notBefore = or({ test: ">=", of, value }, isNull(of));
  return and(notBefore, or({ test: ">", of, value }, isNull(of), after(row, rest)));
}
