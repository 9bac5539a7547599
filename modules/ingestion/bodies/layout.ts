import { type ColumnType, pathsOf, type SourceSpec, type SourceTableSpec } from "../../model/mod.ts";
import { perName } from "../per-name.ts";
import { Secrets } from "../secrets.ts";

/** Every row repeats the names, as JSON. */
export const NAME_LENGTH_MAX = 128;

/** All that reading a table's rows from a file needs to know. It is plain JSON, so a command can ask the server for it. */
export interface Layout {
  readonly source: Pick<SourceSpec, "name" | "secrets">;
  readonly table: string;
  /** The type of each field that the model reads. */
  readonly fields: Readonly<Record<string, ColumnType>>;
  /** For each column of the key, the fields that may hold it. */
  readonly key: readonly (readonly string[])[];
  /** Its rows are given keys. So are those of an undeclared table, which may turn out to have none. */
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
  return { source: { name, secrets }, table, fields: {}, key: [], keyless: true };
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

/** What every spelling of a name has in common. */
export const lettersOf = (name: string): string => fieldName(name).replaceAll("_", "") || name;

/** Gives a function that finds which of these names is meant, whatever its case, spaces and punctuation. */
export function nameFinder(known: readonly string[]): (written: string) => string | null {
  const byLetters = new Map(known.toReversed().map((name) => [lettersOf(name), name]));
  return perName(
    (written) =>
      known.includes(written.trim()) ? written.trim() : (byLetters.get(lettersOf(written)) ?? null),
    NAME_LENGTH_MAX,
  );
}

/** The same for the names of the table's secrets. */
export function secretFinder({ source, table }: Layout): (written: string) => string | null {
  const secrets = new Secrets(source);
  const names = source.secrets.map((secret) => secret.replace(/.*\./, ""));
  return nameFinder(names.filter((name) => secrets.covers(table, name)));
}
