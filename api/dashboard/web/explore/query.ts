// The explorer's whole state is one query in Cube's format, so any query can be opened, shared and sent.
import type { Filter, Grain, Query, TimeDimension } from "../../../../modules/model/mod.ts";
import { linkTo } from "../client/route.ts";
import type { Cube, Row } from "../client/shapes.ts";
import { timeOf } from "../text/model.ts";
import { periodAt } from "./periods.ts";

export type { Filter, Query };

export const queryPath = (query: Query): string =>
  `/v1/query?${new URLSearchParams({ query: JSON.stringify(query) })}`;
export const exploreLink = (query: Query): string => linkTo("explore", { query: JSON.stringify(query) });

/** The answer's columns that are not measures. */
export function keysOf({ timeDimensions = [], dimensions = [] }: Query): string[] {
  const periods = timeDimensions.flatMap(({ dimension, granularity }) =>
    granularity ? `${dimension}.${granularity}` : [],
  );
  return [...periods, ...dimensions];
}

export function firstQuery(cube: Cube, dateRange?: string): Query {
  const dimension = timeOf(cube);
  const sum = cube.measures.find(({ aggType }) => aggType === "sum");
  return {
    measures: [sum?.name ?? `${cube.name}.count`],
    timeDimensions: dimension
      ? [{ dimension, granularity: dateRange === "today" ? "hour" : "day", dateRange }]
      : [],
  };
}

/** Changes the first time dimension. */
export function withTime(query: Query, dimension: string, change: Partial<TimeDimension>): Query {
  const [first, ...others] = query.timeDimensions ?? [];
  return { ...query, timeDimensions: [{ ...first, dimension, ...change }, ...others], order: undefined };
}

/** The most that a query may name. */
const DIMENSIONS_MAX = 100;

const FINER: Partial<Record<Grain, Grain>> = {
  year: "month",
  quarter: "month",
  month: "day",
  week: "day",
  day: "hour",
  hour: "minute",
};

function filterTo(row: Row, key: string): Filter {
  const [cube, own, grain] = key.split(".");
  const member = `${cube}.${own}`;
  const value = row[key] as string | number | boolean | null;
  if (value === null) return { member, operator: "notSet" };
  return grain
    ? { member, operator: "inDateRange", values: periodAt(String(value), grain) }
    : { member, operator: "equals", values: [value] };
}

/** The query kept to one row of its answer. A filter on a measure chose among rows, so it has done its job. */
function within(cube: Cube, query: Query, row: Row | undefined): Query {
  const measures = cube.measures.map(({ name }) => JSON.stringify(name));
  const kept = (query.filters ?? []).filter(
    (filter) => !measures.some((name) => JSON.stringify(filter).includes(`"member":${name}`)),
  );
  const filters = [...kept, ...(row ? keysOf(query).map((key) => filterTo(row, key)) : [])];
  return {
    ...query,
    filters: [...new Map(filters.map((own) => [JSON.stringify(own), own])).values()],
    order: undefined,
    offset: undefined,
  };
}

/** The rows behind one row of the answer, or behind all of it. */
export function detailOf(cube: Cube, query: Query, row?: Row): Query {
  const time = timeOf(cube);
  return {
    filters: within(cube, query, row).filters,
    timeDimensions: query.timeDimensions?.map(({ dimension, dateRange }) => ({ dimension, dateRange })),
    dimensions: cube.dimensions
      .map(({ name }) => name)
      .toSorted((a, b) => Number(b === time) - Number(a === time))
      .slice(0, DIMENSIONS_MAX),
    measures: cube.measures.filter(({ aggType }) => aggType === "sum").map(({ name }) => name),
    order: time ? { [time]: "desc" } : undefined,
    ungrouped: true,
  };
}

/** Each way down from a row: the next level of a hierarchy, or a finer grain. */
export function stepsDown(
  cube: Cube,
  query: Query,
  row: Row,
): { readonly to: string; readonly query: Query }[] {
  const narrowed = within(cube, query, row);
  const { dimensions = [], timeDimensions: [time] = [] } = query;
  const levels = (cube.hierarchies ?? []).flatMap(({ levels }) => {
    const at = levels.findLastIndex((level) => dimensions.includes(level));
    const to = at >= 0 && levels[at + 1];
    return to
      ? { to, query: { ...narrowed, dimensions: dimensions.map((own) => (own === levels[at] ? to : own)) } }
      : [];
  });
  const granularity = time?.granularity && FINER[time.granularity];
  if (!granularity) return levels;
  return [
    ...levels,
    { to: `${time.dimension}.${granularity}`, query: withTime(narrowed, time.dimension, { granularity }) },
  ];
}
