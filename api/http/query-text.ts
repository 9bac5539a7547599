// The ways in which a query reaches Freshet as text.
import { z } from "zod";
import { isObject, nestsDeeperThan, parseCarefully } from "../../modules/ingestion/mod.ts";
import { OPERATORS, type Query } from "../../modules/model/mod.ts";
import { parseQuery, parseWith, QUERY_NESTING_MAX, QueryError } from "../../modules/query/mod.ts";

export function jsonIn(text: string, place = "The body"): unknown {
  if (nestsDeeperThan(QUERY_NESTING_MAX, text))
    throw new QueryError("invalid_query", `A query may nest at most ${QUERY_NESTING_MAX} levels deep`);
  try {
    return parseCarefully(text);
  } catch (error) {
    const problem = (error as Error).message.slice(0, 200);
    throw new QueryError("invalid_query", `${place} must be a query in JSON: ${problem}`);
  }
}

/** Cube's clients wrap the query as `{"query": ...}`. */
export function queryInBody(text: string): Query {
  const json = jsonIn(text);
  return parseQuery(isObject(json) && Object.keys(json).join() === "query" ? json.query : json);
}

const text = (description: string) => z.string().describe(description).optional();
const count = z.coerce.number("must be a whole number").int().nonnegative().optional();
const flag = z.stringbool("must be true or false").optional();

export const queryParameters = z.strictObject({
  query: text("A whole query in JSON, to which the other parameters add"),
  measures: text("Such as orders.count,orders.amount"),
  dimensions: text("Such as orders.time.day,orders.region"),
  order: text("Such as -orders.amount,orders.region, where a minus means descending"),
  date: text("A day, or words such as yesterday or last 7 days"),
  from: text("A date, an ISO time or epoch milliseconds"),
  to: text("The same, inclusive. Today by default"),
  limit: count,
  offset: count,
  ungrouped: flag,
  total: flag,
  timezone: text("Such as Europe/Berlin"),
});

/** A parameter that is named like a member is a filter. Any other unknown one is an error. */
export function queryInUrl(parameters: URLSearchParams): Query {
  // A form sends its blank fields, and a browser's cache buster is named _.
  const given = Array.from(
    new Set(parameters.keys()),
    (name) => [name, parameters.getAll(name)] as const,
  ).filter(([name, values]) => values.join("") !== "" && name !== "format" && name !== "_");
  const filters = given.filter(([name]) => name.includes(".")).map(filterOf);
  const named = given.flatMap(([name, values]) => (name.includes(".") ? [] : [[name, values.join()]]));
  const { query, measures, dimensions, order, date, from, to, ...rest } = parseWith(
    queryParameters,
    Object.fromEntries(named),
    "invalid_parameter",
    [...Object.keys(queryParameters.shape), "format"],
  );
  const base: Query = query === undefined ? {} : parseQuery(jsonIn(query, "The parameter query"));
  const orderings = listIn(order).map((name) => [name.replace(/^-/, ""), name[0] === "-" ? "desc" : "asc"]);
  const asked = parseQuery({
    ...base,
    ...rest,
    ...(order && { order: orderings }),
    measures: [...(base.measures ?? []), ...listIn(measures)],
    dimensions: [...(base.dimensions ?? []), ...listIn(dimensions)],
    filters: [...(base.filters ?? []), ...filters],
  });

  if (date !== undefined && (from ?? to) !== undefined) refuse("give either date, or from and to");
  if (from === undefined && to !== undefined) refuse("to needs a from");
  const dateRange = from === undefined ? date : [from, to ?? "today"];
  if (dateRange === undefined) return asked;
  const [cube] = (asked.measures?.[0] ?? asked.dimensions?.[0] ?? "").split(".");
  const [first = { dimension: `${cube}.time` }, ...others] = asked.timeDimensions ?? [];
  return { ...asked, timeDimensions: [{ ...first, dateRange }, ...others] };
}

const listIn = (names = ""): string[] => names.split(",").flatMap((name) => name.trim() || []);

/** `orders.region=a&orders.region=b`, or with an operator, `orders.amount.gt=10`. */
function filterOf([name, values]: readonly [string, string[]]): object {
  const [cube, own, operator = "equals", ...rest] = name.split(".");
  if (rest.length > 0 || !OPERATORS.some((known) => known === operator))
    refuse(`${name} must be a member, or end in an operator: ${OPERATORS.join(", ")}`);
  const member = `${cube}.${own}`;
  if (operator !== "set" && operator !== "notSet") return { member, operator, values };
  return values.join() === "true" ? { member, operator } : refuse(`${name} must be true`);
}

function refuse(problem: string): never {
  throw new QueryError("invalid_parameter", `Cannot read the parameters: ${problem.slice(0, 500)}`);
}
