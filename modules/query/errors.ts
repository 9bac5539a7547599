import { closest, distance } from "fastest-levenshtein";

export type QueryErrorCode =
  | "invalid_query"
  | "invalid_sql"
  | "unknown_member"
  | "invalid_parameter"
  | "result_too_large"
  | "query_timeout"
  | "outdated";

/** A request that the caller can mend. The message says how. */
export class QueryError extends Error {
  override readonly name = "QueryError";

  constructor(
    readonly code: QueryErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export function invalid(message: string): never {
  throw new QueryError("invalid_query", message);
}

/** The end of a message about an unknown name: the nearest known one, and all of them if none is near. */
export function suggest(name: string, known: readonly string[]): string {
  if (known.length === 0) return "There are none.";
  const typed = name.slice(0, 100);
  const nearest = closest(typed, known);
  const far = distance(typed, nearest) > 2 && known.length <= 40;
  return `Did you mean ${nearest}?${far ? ` The choices are ${known.join(", ")}.` : ""}`;
}
