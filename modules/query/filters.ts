import type { Zone } from "../calendar/mod.ts";
import type { ColumnType, MemberFilter, Operator, Value } from "../model/mod.ts";
import { toUnits } from "../rows/mod.ts";
import { invalid } from "./errors.ts";
import { SEARCH_LENGTH_MAX } from "./limits.ts";
import { relativeSpan, type Span, spanOf } from "./periods.ts";
import { and, type Comparison, type Condition, isNull, not, or, type TextMatch } from "./plan.ts";
import { wordGroups } from "./words.ts";

type Given = string | number | boolean;

const NEGATED: Partial<Record<Operator, Operator>> = {
  notEquals: "equals",
  notContains: "contains",
  notStartsWith: "startsWith",
  notEndsWith: "endsWith",
  notMatch: "match",
  set: "notSet",
};

const COMPARISONS: Partial<Record<Operator, Comparison>> = {
  gt: ">",
  gte: ">=",
  lt: "<",
  lte: "<=",
  afterDate: ">",
  afterOrOnDate: ">=",
  beforeDate: "<",
  beforeOrOnDate: "<=",
};

/** Turns filters on one member into conditions on its stored values. */
export class MemberTests {
  constructor(
    private readonly member: string,
    private readonly of: string,
    private readonly type: ColumnType,
    private readonly zone: Zone,
    private readonly nowMs: number,
  ) {}

  condition(filter: MemberFilter): Condition {
    const { operator, values = [] } = filter;
    const positive = NEGATED[operator];
    if (positive) return not(this.condition({ ...filter, operator: positive }));
    if (operator === "notSet") return isNull(this.of);
    if (!filter.values) this.#refuse(`${operator} needs values`);

    const given = values.filter((value) => value !== null);
    if (operator === "equals")
      return or(this.#equals(given), ...(values.includes(null) ? [isNull(this.of)] : []));
    if (operator === "inDateRange") return this.#within(this.#range(given));
    if (operator === "notInDateRange") return not(or(this.#within(this.#range(given)), isNull(this.of)));
    const comparison = COMPARISONS[operator];
    if (!comparison) return this.#matches(operator as TextMatch | "match", given);
    const [value] = given;
    if (value === undefined || values.length > 1) return this.#refuse(`${operator} needs exactly one value`);
    return this.#isTimed || operator.endsWith("Date")
      ? this.#compareTime(comparison, value)
      : this.#compare(comparison, value);
  }

  get #isTimed(): boolean {
    return this.type.kind === "time" || this.type.kind === "date";
  }

  #equals(values: readonly Given[]): Condition {
    if (this.#isTimed) return or(...values.map((value) => this.#within(this.#span(value))));
    return { test: "in", of: this.of, values: values.map((value) => this.#stored(value)) };
  }

  #matches(test: TextMatch | "match", values: readonly Given[]): Condition {
    if (!["id", "text"].includes(this.type.kind)) this.#refuse(`${test} works on text`);
    const texts = values.map((value) => String(value).toWellFormed());
    if (test !== "match") return or(...texts.map((text) => ({ test, of: this.of, text })));
    if (texts.join("").length > SEARCH_LENGTH_MAX)
      this.#refuse(`match takes at most ${SEARCH_LENGTH_MAX} characters`);
    return or(...texts.map((text) => this.#search(text)));
  }

  /** A search with no words finds nothing. */
  #search(search: string): Condition {
    const groups = wordGroups(search).map((words) =>
      or(...words.map((text): Condition => ({ test: "word", of: this.of, text }))),
    );
    return groups.length > 0 ? and(...groups) : or();
  }

  #compare(test: Comparison, value: Given): Condition {
    return { test, of: this.of, value: this.#stored(value) };
  }

  /** A date stands for all of its day, so `lte` takes that day in and `gt` leaves it out. */
  #compareTime(test: Comparison, value: Given): Condition {
    const { fromMs, toMs } = this.#span(value);
    return this.#bound(test.startsWith("<") ? "<" : ">=", test === "<" || test === ">=" ? fromMs : toMs);
  }

  #within({ fromMs, toMs }: Span): Condition {
    return and(this.#bound(">=", fromMs), this.#bound("<", toMs));
  }

  #bound(test: "<" | ">=", timeMs: number): Condition {
    if (!this.#isTimed) this.#refuse("it is not a time");
    return { test, of: this.of, value: this.type.kind === "date" ? this.zone.dayOf(timeMs - 1) + 1 : timeMs };
  }

  #range(values: readonly Given[]): Span {
    const [first, last = first] = values;
    if (first === undefined || last === undefined || values.length > 2)
      return this.#refuse("a range has one or two values");
    const span = { fromMs: this.#span(first).fromMs, toMs: this.#span(last).toMs };
    return span.fromMs < span.toMs ? span : this.#refuse(`the range ends, at ${last}, before it starts`);
  }

  #span(value: Given): Span {
    const span =
      spanOf(typeof value === "boolean" ? "" : value, this.zone) ??
      relativeSpan(String(value), this.zone, this.nowMs);
    return (
      span ?? this.#refuse(`"${value}" is not like 2020-12-04, 2020-12-04T23:00:00, today or last 7 days`)
    );
  }

  #stored(value: Given): Value {
    const { kind, scale = 0 } = this.type;
    const text = String(value);
    if (kind === "flag") {
      const truth = ["false", "true", "0", "1"].indexOf(text.toLowerCase());
      return truth === -1 ? this.#refuse(`"${text}" is not true or false`) : truth % 2 === 1;
    }
    if (kind === "hash")
      return /^\d{1,20}$/.test(text)
        ? BigInt.asUintN(64, BigInt(text))
        : this.#refuse(`"${text}" is not an id`);
    if (kind !== "integer" && kind !== "decimal") return text.toWellFormed();
    const units = toUnits(text.trim(), scale);
    // Nothing stored lies between two units, so any value between them compares like their midpoint.
    if (units === "too fine") return Math.floor(Number(text) * 10 ** scale) + 0.5;
    return typeof units === "number" ? units : this.#refuse(`"${text}" is ${units}`);
  }

  #refuse(problem: string): never {
    return invalid(`Cannot filter ${this.member}: ${problem.slice(0, 300)}`);
  }
}
