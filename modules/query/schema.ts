import { z } from "zod";
import { type Filter, GRAINS, OPERATORS, type Query } from "../model/mod.ts";
import { QueryError, type QueryErrorCode, suggest } from "./errors.ts";

const member = z.string().max(200);
const members = z.array(member).max(100);
const direction = z.enum(["asc", "desc"]);
const count = z.int().nonnegative();

/** A number too long for a double arrives as its digits. */
const digits = z.custom<{ rawJSON: string }>(JSON.isRawJSON).transform(({ rawJSON }) => rawJSON);
const value = z.union(
  [z.string(), z.number(), z.boolean(), z.null(), digits],
  "must be text, a number, true, false or null",
);

const filterFields = z.strictObject({
  member: member.optional(),
  /** Cube's older name for `member`. */
  dimension: member.optional(),
  operator: z.enum(OPERATORS).optional(),
  values: z.array(value).optional(),
  query: z.lazy((): z.ZodType<Query> => querySchema).optional(),
  and: z.lazy((): z.ZodType<Filter[]> => z.array(filter)).optional(),
  or: z.lazy((): z.ZodType<Filter[]> => z.array(filter)).optional(),
});

const filter = filterFields.transform(
  ({ and, or, dimension, member = dimension, operator, ...rest }, context): Filter => {
    const forms = [and && { and }, or && { or }, member && operator && { member, operator, ...rest }];
    const [form, another] = forms.filter((given) => typeof given === "object");
    if (form && !another) return form;
    context.addIssue("a filter has either member and operator, or and, or or");
    return z.NEVER;
  },
);

const dateRange = z.union(
  [z.string(), z.array(z.string()).min(1).max(2)],
  'must be ["from", "to"] or words such as "today"',
);

const timeDimension = z.strictObject({
  dimension: member,
  granularity: z
    .enum(GRAINS)
    .nullish()
    .transform((grain) => grain ?? undefined),
  dateRange: dateRange.optional(),
  compareDateRange: z.array(dateRange).min(1).max(12).optional(),
});

const queryFields = z.strictObject({
  measures: members.optional(),
  dimensions: members.optional(),
  timeDimensions: z.array(timeDimension).max(10).optional(),
  filters: z.array(filter).optional(),
  order: z
    .union(
      [z.array(z.tuple([member, direction])), z.record(member, direction)],
      'must be like {"member": "asc"} or [["member", "desc"]]',
    )
    .optional(),
  limit: count.nullish().transform((limit) => limit ?? undefined),
  offset: count.optional(),
  ungrouped: z.boolean().optional(),
  total: z.boolean().optional(),
  timezone: z.string().optional(),
  asOf: z.string().optional(),
  // Cube's clients send these. Freshet has no segments, and no cache to renew.
  segments: z.array(z.never("there are no segments: use filters")).optional(),
  renewQuery: z.boolean().optional(),
});

export const querySchema: z.ZodType<Query> = queryFields;

const KEYS = [queryFields, filterFields, timeDimension].flatMap((schema) => Object.keys(schema.shape));

export function parseQuery(json: unknown): Query {
  return parseWith(querySchema, json, "invalid_query", KEYS);
}

/** Parses, or throws the first problem with where it is. */
export function parseWith<T>(
  schema: z.ZodType<T>,
  input: unknown,
  code: QueryErrorCode,
  keys: readonly string[],
): T {
  const { data, error } = schema.safeParse(input, { reportInput: true });
  const issue = error?.issues[0];
  if (!issue) return data as T;
  const where = z.core.toDotPath(issue.path) || (code === "invalid_query" ? "the query" : "the parameters");
  let problem = issue.message;
  if (issue.code === "unrecognized_keys")
    problem = `${issue.keys[0]} is unknown. ${suggest(`${issue.keys[0]}`, keys)}`;
  if (issue.code === "invalid_value" && typeof issue.input === "string") {
    problem = `"${issue.input.slice(0, 100)}" is unknown. ${suggest(issue.input, issue.values.map(String))}`;
  }
  throw new QueryError(code, `Cannot read ${where}: ${problem}`);
}
