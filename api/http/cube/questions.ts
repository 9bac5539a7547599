// What Cube's clients ask: one query, one for each compared range, or several to blend along time.
import type { Zone } from "../../../modules/calendar/mod.ts";
import { isObject } from "../../../modules/ingestion/mod.ts";
import type { Query } from "../../../modules/model/mod.ts";
import { invalid, parseQuery, relativeSpan, spanOf } from "../../../modules/query/mod.ts";

const BLENDED_MAX = 12;

export const QUERY_TYPES = ["regularQuery", "compareDateRangeQuery", "blendingQuery"] as const;

export interface Questions {
  readonly queryType: (typeof QUERY_TYPES)[number];
  readonly queries: readonly Query[];
  /** What the client lays out its pivot by. */
  readonly pivotQuery: object;
}

/** Cube writes a time as the wall clock of the query's zone. */
export const wallClock = (timeMs: number, zone: Zone): string =>
  new Date(timeMs + zone.offsetAt(timeMs)).toISOString().slice(0, -1);

/** `zoneOf` also refuses a query that cannot be planned. */
export function questionsIn(json: unknown, zoneOf: (query: Query) => Zone, nowMs: number): Questions {
  const given = [json].flat().map(withoutHints).map(parseQuery);
  if (given.length === 0 || given.length > BLENDED_MAX) invalid(`Give from 1 to ${BLENDED_MAX} queries`);
  const queries = given.flatMap((query) => {
    const zone = zoneOf(query);
    return eachRange(query).map((one) => normalized(one, zone, nowMs));
  });
  const first = queries[0] as Query;
  const asking = (queryType: Questions["queryType"], pivot: Query = {}): Questions => ({
    queryType,
    queries,
    pivotQuery: { ...first, ...pivot, queryType },
  });
  const compares = given.some((query) => query.timeDimensions?.some((time) => time.compareDateRange));
  if (given.length === 1) {
    return compares
      ? asking("compareDateRangeQuery", { dimensions: ["compareDateRange", ...(first.dimensions ?? [])] })
      : asking("regularQuery");
  }
  const [granularity, another] = new Set(queries.map((query) => query.timeDimensions?.[0]?.granularity));
  if (compares || !granularity || another || queries.some((query) => !query.timeDimensions?.[0]?.granularity))
    return invalid("Blended queries need time dimensions of one granularity, and no compareDateRange");
  const all = (kind: "measures" | "dimensions") => [
    ...new Set(queries.flatMap((query) => query[kind] ?? [])),
  ];
  const timeDimensions = [{ dimension: "time", granularity }];
  return asking("blendingQuery", {
    measures: all("measures"),
    dimensions: all("dimensions"),
    timeDimensions,
  });
}

/** These change no answer. The client reads the rows' layout from the reply, and adds `measureFilter` to a drill-down. */
function withoutHints(json: unknown): unknown {
  if (!isObject(json)) return json;
  const { responseFormat: _, cache: __, cacheMode: ___, filters, ...query } = json;
  const isReal = (filter: unknown): boolean => !isObject(filter) || filter.operator !== "measureFilter";
  return { ...query, filters: Array.isArray(filters) ? filters.filter(isReal) : filters };
}

function eachRange(query: Query): Query[] {
  const { timeDimensions = [] } = query;
  const compared = timeDimensions.find((time) => time.compareDateRange);
  if (!compared) return [query];
  const { compareDateRange = [], ...plain } = compared;
  return compareDateRange.map((dateRange) => ({
    ...query,
    timeDimensions: timeDimensions.map((time) => (time === compared ? { ...plain, dateRange } : time)),
  }));
}

/** The client fills the gaps of a series between the ends of a range, so those must be written out. */
function normalized(query: Query, zone: Zone, nowMs: number): Query {
  const span = (value = "") =>
    spanOf(value, zone) ?? relativeSpan(value, zone, nowMs) ?? invalid(`"${value}" is not a time`);
  const timeDimensions = (query.timeDimensions ?? []).map((time) => {
    if (!time.dateRange) return time;
    const ends = [time.dateRange].flat();
    return {
      ...time,
      dateRange: [span(ends[0]).fromMs, span(ends.at(-1)).toMs - 1].map((ms) => endOf(ms, zone)),
    };
  });
  return {
    measures: [],
    dimensions: [],
    ...query,
    filters: query.filters ?? [],
    timeDimensions,
    timezone: zone.timezone,
  };
}

/** In an hour that happens twice, the second needs its offset. */
function endOf(timeMs: number, zone: Zone): string {
  const isPlain = zone.fromWallClock(timeMs + zone.offsetAt(timeMs)) === timeMs;
  return wallClock(timeMs, zone) + (isPlain ? "" : zone.format(timeMs).slice(-6));
}
