export const GRAINS = ["second", "minute", "hour", "day", "week", "month", "quarter", "year"] as const;
export type Grain = (typeof GRAINS)[number];

export const OPERATORS = [
  "equals",
  "notEquals",
  "contains",
  "notContains",
  "startsWith",
  "notStartsWith",
  "endsWith",
  "notEndsWith",
  "match",
  "notMatch",
  "gt",
  "gte",
  "lt",
  "lte",
  "set",
  "notSet",
  "inDateRange",
  "notInDateRange",
  "beforeDate",
  "beforeOrOnDate",
  "afterDate",
  "afterOrOnDate",
  "inQuery",
] as const;
export type Operator = (typeof OPERATORS)[number];

export interface MemberFilter {
  readonly member: string;
  readonly operator: Operator;
  readonly values?: readonly (string | number | boolean | null)[];
  /** For `inQuery`: a query of one dimension, whose values the member must be among. */
  readonly query?: Query;
}

export type Filter = MemberFilter | { readonly and: readonly Filter[] } | { readonly or: readonly Filter[] };

export type DateRange = string | readonly string[];

export interface TimeDimension {
  readonly dimension: string;
  readonly granularity?: Grain;
  /** Two inclusive dates or times, or words such as `yesterday` and `last 7 days`. */
  readonly dateRange?: DateRange;
  /** Asks the query for each of these ranges in turn. */
  readonly compareDateRange?: readonly DateRange[];
}

export type Direction = "asc" | "desc";

/** A question, in the format of Cube's REST API. */
export interface Query {
  readonly measures?: readonly string[];
  readonly dimensions?: readonly string[];
  readonly timeDimensions?: readonly TimeDimension[];
  readonly filters?: readonly Filter[];
  readonly order?: Readonly<Record<string, Direction>> | readonly (readonly [string, Direction])[];
  readonly limit?: number;
  readonly offset?: number;
  /** Gives detail rows instead of groups. */
  readonly ungrouped?: boolean;
  /** Also counts the rows that there would be with no limit. */
  readonly total?: boolean;
  readonly timezone?: string;
  /** Shows a cube with history as it stood at this time. A date stands for its end. */
  readonly asOf?: string;
}
