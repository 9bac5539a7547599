import { type ColumnType, pathsOf, type SourceSpec, type SourceTableSpec } from "../../model/mod.ts";

/** All that reading a table's rows from a file needs to know. It is plain JSON, so a command can ask the server for it. */
export interface Layout {
  readonly source: Pick<SourceSpec, "name" | "secrets">;
  readonly table: string;
  /** The type of each field that the model reads. */
  readonly fields: Readonly<Record<string, ColumnType>>;
  /** For each column of the key, the fields that may hold it. */
  readonly key: readonly (readonly string[])[];
  readonly keyless: boolean;
}

export function layoutOf({ source, name, columns, key, keyless = false }: SourceTableSpec): Layout {
  const fields = Object.entries(columns)
    .filter(([column]) => !(keyless && key.includes(column)))
    .flatMap(([column, own]) => pathsOf(column, own).map((field) => [field, own.type]));
  return {
    ...undeclaredLayout(source, name),
    fields: Object.fromEntries(fields),
    key: keyless ? [] : key.map((column) => pathsOf(column, columns[column])),
    keyless,
  };
}

export function undeclaredLayout({ name, secrets }: Layout["source"], table: string): Layout {
  return { source: { name, secrets }, table, fields: {}, key: [], keyless: false };
}

/** A name as people write it, in snake_case: `Unit Price` and `unitPrice` are both `unit_price`. */
export function fieldName(written: string): string {
  return written
    .normalize("NFKC")
    .replaceAll(/(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, " ")
    .toLowerCase()
    .split(/[^\p{L}\p{M}\p{N}]+/u)
    .filter((word) => word !== "")
    .join("_");
}

/** Gives a function that finds which of these names is meant, whatever its case, spaces and punctuation. */
export function nameFinder(known: readonly string[]): (written: string) => string | undefined {
  const letters = (name: string): string => fieldName(name).replaceAll("_", "") || name;
  const byLetters = new Map(known.toReversed().map((name) => [letters(name), name]));
  return (written) => (known.includes(written.trim()) ? written.trim() : byLetters.get(letters(written)));
}
