import { type Tokens, Unreadable } from "./tokens.ts";

/** Each way that the binlog stores a value, with the other names that SQL has for it. */
const SPELLINGS = {
  tinyint: ["int1", "bool", "boolean"],
  smallint: ["int2"],
  mediumint: ["int3", "middleint"],
  int: ["int4", "integer"],
  bigint: ["int8", "serial"],
  decimal: ["dec", "numeric", "fixed"],
  float: ["float4"],
  double: ["float8", "real"],
  bit: [],
  date: [],
  time: [],
  datetime: [],
  timestamp: [],
  year: [],
  char: ["character", "nchar"],
  varchar: ["nvarchar"],
  text: ["tinytext", "mediumtext", "longtext", "long"],
  binary: [],
  varbinary: [],
  blob: ["tinyblob", "mediumblob", "longblob"],
  enum: [],
  set: [],
  json: [],
  uuid: [],
  inet4: [],
  inet6: [],
  vector: [],
  geometry:
    "point linestring polygon multipoint multilinestring multipolygon geometrycollection geomcollection".split(
      " ",
    ),
};

export type ColumnType = keyof typeof SPELLINGS;

const TYPES = new Map(
  Object.entries(SPELLINGS).flatMap(([type, others]) =>
    [type, ...others].map((name) => [name, type as ColumnType]),
  ),
);

/** All that decides what the bytes of a value in the binlog mean. */
export interface Column {
  readonly name: string;
  readonly type: ColumnType;
  readonly unsigned: boolean;
  /** The places of a decimal or a time, or the length of a BINARY. */
  readonly size: number;
  /** Only text has one. */
  readonly charset: string | null;
  /** Of an ENUM or a SET. */
  readonly choices: readonly string[];
}

export interface Table {
  readonly columns: readonly Column[];
  /** For a new column that names none. */
  readonly charset: string;
}

export interface Defaults {
  readonly charset: string;
  readonly isMariaDb: boolean;
}

export const isText = (type: ColumnType): boolean => ["char", "varchar", "text"].includes(type);
export const isInteger = (type: ColumnType): boolean => type.endsWith("int");

/** Reads a type and its attributes, as a statement or the catalog writes them. */
export function readColumn(name: string, tokens: Tokens, defaults: Defaults): Column {
  const spelling = tokens.text().toLowerCase();
  const stated = tokens.accept("varying") ? "varchar" : TYPES.get(spelling);
  if (!stated) throw new Unreadable();
  // MariaDB's JSON is another name for LONGTEXT.
  const isAlias = stated === "json" && defaults.isMariaDb;
  const type = isAlias ? "text" : stated;
  const sizes = (tokens.group()?.parts() ?? []).map((part) => part.text());
  const has = (word: string): boolean => tokens.rest().seek(word);
  return {
    name,
    type,
    unsigned: isInteger(type) && (spelling === "serial" || has("unsigned") || has("zerofill")),
    size: sizeOf(type, sizes),
    charset: isText(type) ? (charsetIn(tokens) ?? (isAlias ? "utf8" : defaults.charset)) : null,
    choices: type === "enum" || type === "set" ? sizes.map((choice) => choice.replace(/ +$/, "")) : [],
  };
}

function sizeOf(type: ColumnType, [first, second]: readonly string[]): number {
  if (type === "decimal") return Number(second ?? 0);
  if (type === "binary") return Number(first ?? 1);
  return type.includes("time") ? Number(first ?? 0) : 0;
}

/** The character set that some options name, by itself or through a collation. */
export function charsetIn(options: Tokens): string | null {
  for (const phrase of ["character set", "char set", "charset", "collate"]) {
    const tokens = options.rest();
    if (!tokens.seek(phrase)) continue;
    tokens.accept("=");
    return charsetOf(tokens.text());
  }
  return null;
}

/** Takes a collation too. The two lengths of UTF-8 read alike, and servers differ in their names. */
export function charsetOf(name: string): string {
  return name.toLowerCase().replace(/(mb[34])?(_.*)?$/, "");
}
