// What a model's steps tell of a time column.
import { type Calendar, inputsOf, type Node, type Picks, type Value } from "../model/mod.ts";

/** The column that a pick passes on unchanged. */
export function nameIn(picks: Picks, column: string | null): string | null {
  const picked = column === null ? null : picks[column];
  return typeof picked === "string" ? picked : null;
}

/** False if the steps themselves can move a row's time forward, as the last of a group does. Null is any column. */
export function isSteady(node: Node, time: string | null): boolean {
  if (node.kind === "select") return isSteady(node.input, nameIn(node.picks, time));
  if (node.kind === "dedup") {
    const isEarliest = node.keep === "first" && node.orderBy[0] === time && node.input.events;
    return isEarliest || node.key.some((name) => name === time);
  }
  if (node.kind === "join" && (time === null || Object.hasOwn(node.take, time))) {
    const taken = node.mode === "inner" ? nameIn(node.take, time) : null;
    return taken !== null && isSteady(node.other, taken);
  }
  return inputsOf(node)
    .slice(0, 1)
    .every((input) => isSteady(input, time));
}

/** What a column holds in every row of this time, or null unless it follows from the time alone, as its day does. */
export function periodOf(
  node: Node,
  column: string,
  time: string,
  timeMs: number,
  calendar: Calendar,
): Value {
  if (column === time) return timeMs;
  if (node.kind === "split" || node.kind === "sourceTable") return null;
  if (node.kind === "join" && [column, time].some((name) => Object.hasOwn(node.take, name))) return null;
  if (node.kind !== "select") return periodOf(node.input, column, time, timeMs, calendar);

  const [picked, from] = [node.picks[column], nameIn(node.picks, time)];
  if (picked === undefined || from === null) return null;
  if (typeof picked === "string") return periodOf(node.input, picked, from, timeMs, calendar);
  const onlyTime = new Proxy(
    {},
    {
      get(_, name) {
        if (name !== from) throw new Error("It reads another column");
        return timeMs;
      },
    },
  );
  try {
    return Reflect.apply(picked.compute, undefined, [onlyTime, calendar]);
  } catch {
    return null;
  }
}
