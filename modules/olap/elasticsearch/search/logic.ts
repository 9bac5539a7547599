// Elasticsearch takes `bool` queries 30 deep. One can hold an "and", an "or" and a "not" at once, so these share it where they can.
import type { estypes } from "@elastic/elasticsearch";

export type Query = estypes.QueryDslQueryContainer;

export const NONE: Query = { match_none: {} };

export const not = (query: Query): Query => ({ bool: { must_not: query } });

export function anyOf(...queries: Query[]): Query {
  const should = queries.filter((query) => query !== NONE);
  return should.length > 1 ? { bool: { should, minimum_should_match: 1 } } : (should[0] ?? NONE);
}

export function allOf(...queries: Query[]): Query {
  if (queries.length === 1) return queries[0] as Query;
  const choice = queries.find(({ bool }) => bool?.should);
  const parts = queries.map((query): estypes.QueryDslBoolQuery => {
    const { bool } = query;
    return bool && (!bool.should || query === choice) ? bool : { filter: query };
  });
  return {
    bool: {
      ...choice?.bool,
      filter: parts.flatMap(({ filter }) => filter ?? []),
      must_not: parts.flatMap(({ must_not }) => must_not ?? []),
    },
  };
}
