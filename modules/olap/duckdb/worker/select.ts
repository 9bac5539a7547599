import { setImmediate, setTimeout } from "node:timers/promises";
import type { DuckDBConnection, DuckDBPendingResult, DuckDBType, DuckDBValue } from "@duckdb/node-api";
import {
  BIGINT,
  BOOLEAN,
  DOUBLE,
  DuckDBPendingResultState,
  LIST,
  listValue,
  UBIGINT,
  VARCHAR,
} from "@duckdb/node-api";
import type { Value } from "../../../model/mod.ts";
import type { Statement } from "../protocol.ts";

const { RESULT_READY, NO_TASKS_AVAILABLE } = DuckDBPendingResultState;

export function startQuery(
  connection: DuckDBConnection,
  sql: string,
  parameters: Statement["parameters"],
  how: "start" | "startStream",
): Promise<DuckDBPendingResult> {
  const bound = parameters.map(bind);
  return connection[how](
    sql,
    bound.map(({ value }) => value),
    bound.map(({ type }) => type),
  );
}

/**
 * Runs a query a slice at a time, taking turns with other queries and with writes. Run whole, it would
 * hold one of the runtime's few I/O threads.
 */
export async function* pagesOf(
  pending: DuckDBPendingResult,
  signal: AbortSignal,
  nextTurn: () => Promise<void> = setImmediate,
): AsyncGenerator<unknown[][]> {
  try {
    for (let state = pending.runTask(); state !== RESULT_READY; state = pending.runTask()) {
      await (state === NO_TASKS_AVAILABLE ? setTimeout(1) : nextTurn());
      signal.throwIfAborted();
    }
    for await (const chunk of await pending.getResult()) yield chunk.getRows();
  } finally {
    pending.closeSync();
  }
}

function bind(parameter: Statement["parameters"][number]): { value: DuckDBValue; type: DuckDBType } {
  const values = [parameter].flat();
  const type = typeOf(values);
  const typed = type === BIGINT ? values.map((value) => BigInt(Number(value))) : values;
  return Array.isArray(parameter)
    ? { value: listValue(typed), type: LIST(type) }
    : { value: typed[0] ?? null, type };
}

function typeOf(values: readonly Value[]): DuckDBType {
  const [first] = values;
  if (typeof first === "number") return values.every(Number.isInteger) ? BIGINT : DOUBLE;
  return typeof first === "bigint" ? UBIGINT : typeof first === "boolean" ? BOOLEAN : VARCHAR;
}
