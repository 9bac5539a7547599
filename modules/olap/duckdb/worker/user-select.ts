import { type DuckDBConnection, type DuckDBType, DuckDBTypeId } from "@duckdb/node-api";
import type { AnswerType } from "../../../model/mod.ts";
import { SQL_ANSWER_BYTES_MAX, type TextResult } from "../../sql/user-sql.ts";

/** What a value costs beside its text. */
const VALUE_BYTES = 8;

/**
 * Runs a user's statement off this thread, where one slow step would hold up writes. Null if the result is too large.
 */
export async function textsOf(connection: DuckDBConnection, sql: string): Promise<TextResult | null> {
  const result = await connection.stream(sql);
  const columns = result.columnNames().map((name, at) => ({ name, type: answerType(result.columnType(at)) }));
  const rows: (string | null)[][] = [];
  let bytes = 0;
  for await (const chunk of result) {
    for (let at = 0; at < chunk.rowCount; at++) {
      const texts = chunk.getRowValues(at).map((value) => (value === null ? null : String(value)));
      bytes += texts.reduce((sum, text) => sum + VALUE_BYTES + (text?.length ?? 0), 0);
      if (bytes > SQL_ANSWER_BYTES_MAX) return null;
      rows.push(texts);
    }
  }
  return { columns, rows };
}

function answerType(type: DuckDBType): AnswerType {
  if (type.typeId === DuckDBTypeId.DECIMAL) return { kind: "decimal", scale: type.scale };
  const name = DuckDBTypeId[type.typeId];
  if (/^U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?$/.test(name)) return { kind: "integer" };
  if (name.startsWith("TIMESTAMP")) return { kind: "time" };
  if (name === "FLOAT" || name === "DOUBLE") return { kind: "float" };
  return { kind: name === "BOOLEAN" ? "flag" : name === "DATE" ? "date" : "text" };
}
