import { ClickHouseError } from "@clickhouse/client";
import { reasonOf, ServerError } from "../../links/mod.ts";
import { QueryError } from "../../query/mod.ts";
import { RowsLost } from "../sink.ts";

const FULL =
  /^(NOT_ENOUGH_SPACE|TOO_MANY_PARTS|MEMORY_LIMIT_EXCEEDED|CANNOT_(WRITE_TO_FILE_DESCRIPTOR|FSYNC))$/;
const DOWN = new Set([
  ...["ABORTED", "QUERY_WAS_CANCELLED", "NETWORK_ERROR", "SOCKET_TIMEOUT", "TIMEOUT_EXCEEDED", "S3_ERROR"],
  ...["TOO_MANY_SIMULTANEOUS_QUERIES", "SERVER_OVERLOADED", "CANNOT_SCHEDULE_TASK", "UNEXPECTED_END_OF_FILE"],
  ...["TABLE_IS_READ_ONLY", "KEEPER_EXCEPTION", "NO_ZOOKEEPER", "UNKNOWN_STATUS_OF_INSERT"],
  ...["TOO_FEW_LIVE_REPLICAS", "UNSATISFIED_QUORUM_FOR_PREVIOUS_WRITE", "REPLICA_IS_NOT_IN_QUORUM"],
]);
const LIMITS = /^(TIMEOUT_EXCEEDED|TOO_MANY_(ROWS|BYTES|ROWS_OR_BYTES)|SET_SIZE_LIMIT_EXCEEDED)$/;
const GONE = /^(UNKNOWN_DATABASE|UNKNOWN_TABLE|TABLE_IS_DROPPED)$/;

/** The same call may work later. */
export class Trouble extends Error {
  constructor(
    readonly kind: "down" | "full",
    cause: unknown,
  ) {
    super(reasonOf(cause), { cause });
  }
}

export class TablesLost extends RowsLost {
  constructor(server: string, loss: string) {
    super(
      `${server} has lost rows of Freshet's: ${loss}. Restart Freshet, which then rebuilds them from the log`,
    );
  }
}

/** The name that the server gave an error, if it came from the server. */
const typeOf = (error: unknown): string | undefined =>
  error instanceof ClickHouseError ? error.type : undefined;

/** What a call that the client rejected comes to. An error that is not the server's own is one of the way there. */
export function explain(error: unknown, server: string): Error {
  const type = typeOf(error);
  if (type === undefined || DOWN.has(type)) return new Trouble("down", error);
  if (FULL.test(type)) return new Trouble("full", error);
  if (GONE.test(type)) return new TablesLost(server, "a table or the database is gone");
  return new ServerError(`Cannot use ${server}: ${reasonOf(error).trim()} (${type})`, { cause: error });
}

/** What a user's statement has brought on itself. A table that it cannot find is no sign of a loss. */
export function mistakeIn(error: unknown): QueryError | null {
  const type = typeOf(error);
  if (type === undefined || DOWN.has(type) || FULL.test(type)) return null;
  const problem = reasonOf(error)
    .replace(/\s(In scope|in scope|Expected one of).*/s, "")
    .slice(0, 500);
  const hint = type === "SYNTAX_ERROR" ? "it must be one SELECT. " : "";
  return new QueryError("invalid_sql", `Cannot run this SQL: ${hint}${problem}`);
}

/** A limit of the server's that a narrower query would keep to. */
export function mendable(error: unknown): QueryError | null {
  const type = typeOf(error) ?? "";
  if (type === "MEMORY_LIMIT_EXCEEDED") {
    return new QueryError(
      "result_too_large",
      "The query needs more memory than there is: narrow it, or give ClickHouse more",
    );
  }
  if (!LIMITS.test(type)) return null;
  return new QueryError(
    type === "TIMEOUT_EXCEEDED" ? "query_timeout" : "result_too_large",
    `The query is past a limit that is set in ClickHouse (${type}): narrow it, or raise that limit`,
  );
}
