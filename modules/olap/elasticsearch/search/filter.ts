// From a condition to a query. Users' values only ever stand where the server expects a value.
import type { ColumnType, TableSchema, Value } from "../../../model/mod.ts";
import {
  type Comparison,
  type Condition,
  compare,
  type Plan,
  satisfies,
  spellingOf,
  type TextMatch,
  wordFinder,
} from "../../../query/mod.ts";
import { lengthOf } from "../../../rows/mod.ts";
import { fieldOf, isText, LIVE, lengthFieldOf, SHORTENED, toStored, typeOf } from "../fields.ts";
import { matcher, pattern } from "./case-blind.ts";
import { allOf, anyOf, NONE, not, type Query } from "./logic.ts";
import type { Texts } from "./texts.ts";

/** Lucene refuses the automata of much longer patterns and bounds. In code points. */
const PATTERN_LENGTH_MAX = 40;
/** Each letter is a class of up to 90 characters, and a pattern may have 1,000. */
const WORD_LENGTH_MAX = 10;
const BOUND_LENGTH_MAX = 200;

const BOUNDS = { "<": "lt", "<=": "lte", ">": "gt", ">=": "gte" } as const;

const range = (field: string, test: Comparison, value: Value): Query => ({
  range: { [field]: { [BOUNDS[test]]: toStored(value) } },
});

const regexp = (column: string, value: string): Query => ({ regexp: { [column]: { value, flags: "NONE" } } });

const headOf = (text: string, length: number): string =>
  [...text.slice(0, 2 * length)].slice(0, length).join("");

export class Filters {
  constructor(
    private readonly table: TableSchema,
    private readonly texts: Texts,
    private readonly valuesOf: (plan: Plan) => Promise<Value[]>,
  ) {}

  /** Leaves out tombstones too. */
  async rowsWhere(condition: Condition): Promise<Query> {
    return allOf(LIVE, await this.#query(condition));
  }

  async #query(condition: Condition): Promise<Query> {
    if (condition.test === "not") return not(await this.#query(condition.inner));
    if ("all" in condition) {
      const parts: Query[] = [];
      for (const part of condition.all) parts.push(await this.#query(part));
      return condition.test === "and" ? allOf(...parts) : anyOf(...parts);
    }
    const { of: column } = condition;
    const type = typeOf(this.table, column);
    const field = fieldOf(column, type);
    switch (condition.test) {
      case "null":
        return not({ exists: { field } });
      case "in":
        return among(field, condition.values);
      case "inPlan":
        return among(field, await this.valuesOf(condition.plan));
      case "contains":
      case "startsWith":
      case "endsWith":
        return this.#match(column, condition.test, condition.text);
      case "word":
        return this.#word(column, condition.text);
      default:
        return isText(type)
          ? this.#compareText(column, type, condition.test, String(condition.value))
          : compareNumber(field, condition.test, condition.value);
    }
  }

  async #match(column: string, test: TextMatch, text: string): Promise<Query> {
    const long: Query = { term: { [SHORTENED]: column } };
    const head = headOf(text, PATTERN_LENGTH_MAX);
    const passes = matcher(test, text);
    if (head === text) return this.#settle(column, regexp(column, pattern(test, text)), long, passes);
    const start = regexp(column, pattern(test === "startsWith" ? test : "contains", head));
    return this.#settle(column, NONE, anyOf(long, start), passes);
  }

  async #word(column: string, word: string): Promise<Query> {
    const long: Query = { term: { [SHORTENED]: column } };
    const head = headOf(word, WORD_LENGTH_MAX);
    const finder = wordFinder(word);
    const passes = (text: string): boolean => text.search(finder) >= 0;
    const { pattern, notAfter, notBefore } = spellingOf(head);
    const start = `${notAfter ? `(.*[^${notAfter}])?` : ".*"}${pattern}`;
    if (head !== word) return this.#settle(column, NONE, anyOf(long, regexp(column, `${start}.*`)), passes);
    return this.#settle(
      column,
      regexp(column, start + (notBefore ? `([^${notBefore}].*)?` : ".*")),
      long,
      passes,
    );
  }

  async #compareText(column: string, type: ColumnType, test: Comparison, bound: string): Promise<Query> {
    const head = headOf(bound, BOUND_LENGTH_MAX);
    let query = range(column, test, head);
    if (type.kind === "id") {
      const [field, length] = [lengthFieldOf(column), lengthOf(bound)];
      query = anyOf(range(field, test[0] as Comparison, length), allOf({ term: { [field]: length } }, query));
    }
    if (head === bound) return query;
    const passes = (text: string): boolean => satisfies(compare(text, bound, type), test);
    return this.#settle(column, query, { prefix: { [column]: head } }, passes);
  }

  /** `query` is right but for the `doubtful` rows, whose texts are tested here. */
  async #settle(
    column: string,
    query: Query,
    doubtful: Query,
    passes: (text: string) => boolean,
  ): Promise<Query> {
    const texts = await this.texts.list(column, doubtful);
    if (texts.length === 0) return query;
    return anyOf(allOf(query, not(doubtful)), among(column, texts.filter(passes)));
  }
}

function among(field: string, values: readonly Value[]): Query {
  const possible = values.filter((value) =>
    typeof value === "number" ? Number.isInteger(value) : value !== null,
  );
  return possible.length === 0 ? NONE : { terms: { [field]: possible.map(toStored) } };
}

/** Every stored number is whole, and a server would round a bound that is not. */
function compareNumber(field: string, test: Comparison, value: Value): Query {
  if (typeof value !== "number" || Number.isInteger(value)) return range(field, test, value);
  return test.startsWith("<") ? range(field, "<=", Math.floor(value)) : range(field, ">=", Math.ceil(value));
}
