// Tells the binlog's reader what a table's columns were when its rows were written.
import type { Buffer } from "node:buffer";
import type { ColumnSchema, RowsEvent, TableMapEvent } from "@vlasky/zongji";
import type { Column, ColumnType } from "../schema/column.ts";

const BIGINT = 8;

/** The binlog's codes for each type. Those from 140 to 141 are MariaDB's compressed columns. */
const CODES: Record<ColumnType, readonly number[]> = {
  tinyint: [1],
  smallint: [2],
  mediumint: [9],
  int: [3],
  bigint: [BIGINT],
  decimal: [246],
  float: [4],
  double: [5],
  bit: [16],
  date: [10],
  time: [11, 19],
  datetime: [12, 18],
  timestamp: [7, 17],
  year: [13],
  char: [254],
  varchar: [15, 141],
  text: [252, 140],
  binary: [254],
  varbinary: [15, 141],
  blob: [252, 140],
  enum: [247],
  set: [248],
  json: [245],
  uuid: [254],
  inet4: [254],
  inet6: [254],
  vector: [15],
  geometry: [255],
};

/** Whether all that the event says of its columns holds of these. MariaDB adds a hidden BIGINT for each long unique key. */
export function fits(event: TableMapEvent, columns: readonly Column[]): boolean {
  if (columns.length === 0 || event.columnCount < columns.length) return false;
  return event.columnTypes.every((stored, at) => {
    const column = columns[at];
    const code = Number(event.columnsMetadata[at]?.type ?? stored);
    if (!column) return code === BIGINT;
    return CODES[column.type].includes(code) && (event.columnNames?.[at] ?? column.name) === column.name;
  });
}

/** Each is named by its place, so that a row's values are found as in a query's array. */
export function schemasOf(columns: readonly Column[]): ColumnSchema[] {
  return columns.map(({ type, size, unsigned, charset, choices }, at) => ({
    COLUMN_NAME: `${at}`,
    COLUMN_TYPE: size > 0 ? `${type}(${size})` : type,
    COLUMN_COMMENT: "",
    COLLATION_NAME: null,
    CHARACTER_SET_NAME: charset === "latin1" ? "iso-8859-1" : charset,
    UNSIGNED: unsigned,
    ENUM_VALUES: [...choices],
    SET_VALUES: [...choices],
  }));
}

/** With no schemas, the rows that follow are not decoded. */
export function label(event: TableMapEvent, schemas: ColumnSchema[] | null): void {
  const { tableMap, tableId, schemaName: parentSchema, tableName, columnCount } = event;
  if (!schemas) {
    delete tableMap[tableId];
    return;
  }
  const hidden = Array.from({ length: columnCount - schemas.length }, () => HIDDEN);
  tableMap[tableId] = { parentSchema, tableName, columnSchemas: [...schemas, ...hidden] };
  event.updateColumnInfo();
}

const HIDDEN: ColumnSchema = {
  COLUMN_NAME: "hidden",
  COLUMN_TYPE: "bigint",
  COLUMN_COMMENT: "",
  COLLATION_NAME: null,
  CHARACTER_SET_NAME: null,
};

/** A session may have set a row image of its own, and the reader gives a column that was left out as null. */
export function hasWholeRows(event: RowsEvent, columnCount: number): boolean {
  const { columns_present_bitmap: before, columns_present_bitmap2: after = before } = event as RowsEvent &
    Record<"columns_present_bitmap" | "columns_present_bitmap2", Buffer>;
  for (let at = 0; at < columnCount; at++)
    if (!((before[at >> 3] ?? 0) & (after[at >> 3] ?? 0) & (1 << (at & 7)))) return false;
  return true;
}
