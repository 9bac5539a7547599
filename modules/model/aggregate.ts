import { checkName, ModelError, pick } from "./errors.ts";
import { type Additive, isAdditive, type Measure, resultType } from "./measures.ts";
import type { AggregateNode, Node } from "./node.ts";
import type { Name } from "./picks.ts";

/** An aggregate's key stands for all the values of `by`, any of which may be null. */
export const GROUP_KEY = "group_key";
export type GroupKey = { group_key: string };

export interface AggregateOptions<R, By, Total extends string> {
  readonly by: By | readonly By[];
  /** `count` is always a total. */
  readonly totals?: Readonly<Record<Total, Measure<Name<R>, Additive>>>;
}

export function aggregateNode(
  input: Node,
  by: readonly string[],
  given: AggregateNode["totals"],
): AggregateNode {
  // Telling a repeat from a new event would take state for every record of the log.
  if (input.events)
    throw new ModelError(
      "Cannot aggregate events, which may come twice: dedup them first, or total them in a cube",
    );
  const totals: AggregateNode["totals"] = { count: { aggregate: "count", column: null }, ...given };
  const clash = [GROUP_KEY, "count", ...by, ...Object.keys(given)].find(
    (name, at, all) => all.indexOf(name) !== at,
  );
  if (clash) throw new ModelError(`Cannot have two columns named ${clash} in an aggregate`);
  const summed = Object.entries(totals).map(([name, total]) => {
    checkName(name, "column");
    if (!isAdditive(total))
      throw new ModelError(
        `Cannot keep ${name} in an aggregate: ${total.aggregate} does not add up, so use it in a cube`,
      );
    return [name, resultType(name, total, input.columns)];
  });
  const grouped = by.map((name) => [name, pick(input.columns, name, "an aggregate")]);
  const columns = Object.fromEntries([[GROUP_KEY, { kind: "text" }], ...grouped, ...summed]);
  return {
    kind: "aggregate",
    input,
    by,
    totals,
    columns,
    key: [GROUP_KEY],
    carried: [GROUP_KEY],
    events: false,
  };
}
