import { type AggregateOptions, aggregateNode, type GroupKey } from "./aggregate.ts";
import type { Calendar } from "./calendar.ts";
import type { Row } from "./column.ts";
import { Enriched } from "./enriched.ts";
import { ModelError, pick } from "./errors.ts";
import { type FilterNode, type JoinNode, type Node, type Picks, shapeOf } from "./node.ts";
import type { Merged, Name, Nullable, Picked, PicksOf } from "./picks.ts";
import { familyOf, keeping, listOf, typesOfPicks } from "./picks.ts";

export interface DedupOptions<R> {
  readonly by: Name<R> | readonly Name<R>[];
  /** Null sorts before any value. Rows that tie are ordered by their key, never by arrival. */
  readonly orderBy: Name<R> | readonly Name<R>[];
  readonly keep?: "first" | "last";
}

export interface JoinOptions<R, P> {
  /** This side's columns that hold the other side's key. */
  readonly on: Name<R> | readonly Name<R>[];
  readonly take: P;
}

export interface GatherOptions<Other, P> {
  /** The other side's columns that hold this side's key. */
  readonly by: Name<Other> | readonly Name<Other>[];
  readonly take: P;
}

/** Keyed rows that change over time. Each method declares a step; nothing is computed here. */
export class Stream<R extends Row, Carried extends Row = Record<never, never>> extends Enriched<R> {
  filter(test: (row: R, calendar: Calendar) => boolean): Stream<R, Carried> {
    const input = this.node;
    return new Stream({ ...shapeOf(input), kind: "filter", input, test: test as FilterNode["test"] });
  }

  /** Keeps, renames and computes columns. The key must be among them. */
  select<const P extends PicksOf<R, [row: R, calendar: Calendar]>>(
    picks: P,
  ): Stream<Merged<Carried, Picked<R, P>>, Carried> {
    return new Stream(selectNode(this.node, { ...picks, ...keeping(this.node.carried) }));
  }

  /** Adds or replaces columns, and keeps the rest. */
  derive<const P extends PicksOf<R, [row: R, calendar: Calendar]>>(
    picks: P,
  ): Stream<Merged<R, Picked<R, P>>, Carried> {
    return new Stream(selectNode(this.node, { ...keeping(Object.keys(this.node.columns)), ...picks }));
  }

  /** Keeps one row for each value of `by`, which becomes the key. */
  dedup({ by, orderBy, keep = "first" }: DedupOptions<R>): Stream<R> {
    const input = this.node;
    for (const name of [...listOf(by), ...listOf(orderBy)]) pick(input.columns, name, "a dedup");
    const shape = { columns: input.columns, key: listOf(by), carried: [], events: false };
    return new Stream({ ...shape, kind: "dedup", input, orderBy: listOf(orderBy), keep });
  }

  /** One row for each value of `by`, with the count and the sums of its rows. */
  aggregate<const By extends Name<R>, Total extends string = never>({
    by,
    totals,
  }: AggregateOptions<R, By, Total>): Stream<
    Merged<Pick<R, By>, GroupKey & Record<Total | "count", number>>,
    GroupKey
  > {
    return new Stream(aggregateNode(this.node, listOf(by), { ...totals }));
  }

  /** Adds columns from the row of `other` that each row refers to. A row waits until there is one. */
  join<O extends Row, const P extends PicksOf<O, [other: O, row: R, calendar: Calendar]>>(
    other: Stream<O, Row>,
    { on, take }: JoinOptions<R, P>,
  ): Stream<Merged<R, Picked<O, P>>, Carried> {
    return new Stream(joinNode("inner", this.node, listOf(on), other.node, other.node.key, take));
  }

  /** As `join`, but a row with no partner stays, with nulls. */
  leftJoin<O extends Row, const P extends PicksOf<O, [other: O, row: R, calendar: Calendar]>>(
    other: Stream<O, Row>,
    { on, take }: JoinOptions<R, P>,
  ): Stream<Merged<R, Nullable<Picked<O, P>>>, Carried> {
    return new Stream(joinNode("left", this.node, listOf(on), other.node, other.node.key, take));
  }

  /** Computes columns from all the rows of `other` that refer to each row, which may be none. */
  gather<O extends Row, const P extends PicksOf<unknown, [others: O[], row: R, calendar: Calendar]>>(
    other: Stream<O, Row>,
    { by, take }: GatherOptions<O, P>,
  ): Stream<Merged<R, Picked<O, P>>, Carried> {
    return new Stream(joinNode("gather", this.node, this.node.key, other.node, listOf(by), take));
  }
}

function selectNode(input: Node, picks: Picks): Node {
  const key = input.key.map((name) => {
    const kept = picks[name] === name ? name : Object.keys(picks).find((output) => picks[output] === name);
    if (!kept) throw new ModelError(`Cannot leave out or compute "${name}" in a select: it is the key`);
    return kept;
  });
  const columns = typesOfPicks(picks, input, "a select");
  // A dedup of events never loses a key, so its keys alone are events too.
  const onlyKeys = input.kind === "dedup" && input.input.events && Object.keys(picks).length === key.length;
  return { ...shapeOf(input), columns, key, events: input.events || onlyKeys, kind: "select", input, picks };
}

function joinNode(
  mode: JoinNode["mode"],
  input: Node,
  on: readonly string[],
  other: Node,
  otherOn: readonly string[],
  take: Picks,
): Node {
  const describe = (node: Node, names: readonly string[]): string =>
    names.map((name) => familyOf(pick(node.columns, name, "a join"))).join();
  if (describe(input, on) !== describe(other, otherOn)) {
    throw new ModelError(`Cannot join (${on}) to (${otherOn}): their number or types differ`);
  }
  const replaced = input.key.find((name) => Object.hasOwn(take, name));
  if (replaced) throw new ModelError(`Cannot take "${replaced}" in a join: it is the key`);
  const columns = { ...input.columns, ...typesOfPicks(take, other, "a join") };
  return { ...shapeOf(input), columns, events: false, kind: "join", mode, input, on, other, otherOn, take };
}
