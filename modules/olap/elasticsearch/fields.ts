// How columns are stored. Each has a field of its own name, typed for people and Kibana.
// What Freshet needs beyond that is in fields that begin with an underscore, as no column does.
import type { estypes } from "@elastic/elasticsearch";
import type { ColumnKind, ColumnType, TableSchema, Value } from "../../model/mod.ts";
import { SHARD_COLUMN } from "../shard-writer.ts";
import { shortened, WHOLE_TEXTS } from "./long-texts.ts";

/** Marks a document that is no row: a tombstone, or an index's stamp. */
export const DELETED = "_deleted";
export const LIVE: estypes.QueryDslQueryContainer = { bool: { must_not: { term: { [DELETED]: true } } } };

/** Names a document's columns whose text was shortened. */
export const SHORTENED = "_shortened";

const KEYWORD = { type: "keyword" } as const;
const LONG = { type: "long" } as const;
const DATE = { type: "date", ignore_malformed: true } as const;

const MAPPINGS: Record<ColumnKind, estypes.MappingProperty> = {
  id: KEYWORD,
  text: KEYWORD,
  hash: KEYWORD,
  integer: LONG,
  decimal: { type: "double" },
  flag: { type: "boolean" },
  time: DATE,
  date: DATE,
};

/** A double is not exact, and a date field cannot be tested against a long list. */
export const hasTwin = ({ kind }: ColumnType): boolean =>
  kind === "decimal" || kind === "time" || kind === "date";

export const isText = ({ kind }: ColumnType): boolean => kind === "id" || kind === "text";

/** The field that Freshet's own queries use. A twin holds minor units, epoch milliseconds or epoch days. */
export const fieldOf = (column: string, type: ColumnType): string =>
  hasTwin(type) ? `_exact_${column}` : column;

/** Ids sort by their length first, which only a script could work out on the server. */
export const lengthFieldOf = (column: string): string => `_length_${column}`;

export const typeOf = (table: TableSchema, column: string): ColumnType => table.columns[column] as ColumnType;

/** Padded, so that hashes sort as numbers. */
export const hashDigits = (hash: bigint): string => String(hash).padStart(20, "0");

/** A value as `fieldOf` holds it. */
export function toStored(value: Value): Exclude<Value, bigint> {
  if (typeof value === "bigint") return hashDigits(value);
  return typeof value === "string" ? shortened(value) : value;
}

/** The reverse, but for a shortened text. */
export function fromStored(stored: unknown, { kind }: ColumnType): Value {
  if (stored === undefined || stored === null) return null;
  return kind === "hash" ? BigInt(stored as string) : (stored as Value);
}

export function mappingsOf({ columns }: TableSchema): estypes.MappingTypeMapping {
  const properties: Record<string, estypes.MappingProperty> = {
    [DELETED]: { type: "boolean" },
    [SHORTENED]: KEYWORD,
    [SHARD_COLUMN]: LONG,
    [WHOLE_TEXTS]: { type: "object", enabled: false },
  };
  for (const [column, type] of Object.entries(columns)) {
    properties[column] = MAPPINGS[type.kind];
    if (hasTwin(type)) properties[fieldOf(column, type)] = LONG;
    if (type.kind === "id") properties[lengthFieldOf(column)] = { ...LONG, index: false };
  }
  return { dynamic: false, properties };
}
