import type { Calendar } from "./calendar.ts";
import type { Row } from "./column.ts";
import { ModelError, pick } from "./errors.ts";
import type { Lookup, Node, Shape } from "./node.ts";
import {
  listOf,
  type Merged,
  type Name,
  type Nullable,
  type Picked,
  type PicksOf,
  typesOfPicks,
} from "./picks.ts";
import type { Table } from "./table.ts";

export interface LookupOptions<R, D, P> {
  readonly on: Name<R>;
  /** The dimension's columns that may hold the value. Its key by default. */
  readonly matching?: Name<D> | readonly Name<D>[];
  /** Takes today's version of the dimension row, not the one valid at the fact's own time. */
  readonly current?: boolean;
  readonly take: P;
}

/** Rows ready to be a table. Only more lookups may follow, so that a late dimension can repair them in place. */
export class Enriched<R extends Row> {
  /** Carries the row's type. It has no value at run time. */
  declare readonly row: R;

  constructor(
    readonly node: Node,
    readonly lookups: readonly Lookup[] = [],
    readonly columns: Shape["columns"] = node.columns,
  ) {}

  /** Adds columns from a dimension. They are null while its row is missing. */
  lookup<D extends Row, const P extends PicksOf<D, [dimension: D, fact: R, calendar: Calendar]>>(
    dimension: Table<D>,
    { on, matching, current = false, take }: LookupOptions<R, D, P>,
  ): Enriched<Merged<R, Nullable<Picked<D, P>>>> {
    const user = `the lookup of ${dimension.name}`;
    const node = dimension.asInput();
    const keys = matching ? listOf(matching) : node.key.filter((name) => !node.carried.includes(name));
    if (node.events || (!matching && keys.length !== 1)) {
      throw new ModelError(`Cannot look up ${dimension.name}: a dimension needs a key of one column`);
    }
    pick(this.columns, on, user);
    for (const name of keys) pick(node.columns, name, user);
    const taken = Object.keys(take).find((name) => Object.hasOwn(this.columns, name));
    if (taken) throw new ModelError(`Cannot take "${taken}" in ${user}: the row already has that column`);

    const lookup: Lookup = { dimension: node, on, matching: keys, current, take };
    return new Enriched(this.node, [...this.lookups, lookup], {
      ...this.columns,
      ...typesOfPicks(take, node, user),
    });
  }
}
