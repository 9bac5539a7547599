import type { Span } from "./periods.ts";
import type { Condition } from "./plan.ts";

export const ALL_TIME: Span = { fromMs: -Infinity, toMs: Infinity };

/** A span that holds this time column's value in every row that meets the condition, unless it is null. */
export function spanWhere(condition: Condition, column: string | null): Span {
  if ("all" in condition) {
    const spans = condition.all.map((part) => spanWhere(part, column));
    const [start, end] = condition.test === "and" ? [Math.max, Math.min] : [Math.min, Math.max];
    return {
      fromMs: spans.reduce((ms, { fromMs }) => start(ms, fromMs), start()),
      toMs: spans.reduce((ms, { toMs }) => end(ms, toMs), end()),
    };
  }
  if (!("of" in condition) || condition.of !== column) return ALL_TIME;
  if (condition.test === "null") return { fromMs: Infinity, toMs: -Infinity };
  if (!("value" in condition)) return ALL_TIME;
  const ms = Number(condition.value);
  if (condition.test.startsWith(">")) return { fromMs: ms, toMs: Infinity };
  return { fromMs: -Infinity, toMs: condition.test === "<" ? ms : ms + 1 };
}
