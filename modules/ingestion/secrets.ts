import type { SourceSpec } from "../model/mod.ts";
import { isObject, type JsonObject } from "./json.ts";

const IMAGES = ["data", "old", "before", "after"];

/** Stands in a masked text for what was taken out. */
export const REMOVED = '"(removed)"';

/** Takes a source's secret columns out of its records, before anything is stored. */
export class Secrets {
  readonly #everywhere: ReadonlySet<string>;
  readonly #byTable: { readonly tables: RegExp; readonly columns: ReadonlySet<string> }[] = [];

  constructor({ secrets }: Pick<SourceSpec, "secrets">) {
    const names = secrets.map((secret) => secret.toLowerCase().split(/\.(.*)/s, 2));
    this.#everywhere = new Set(names.flatMap((parts) => (parts.length === 1 ? parts : [])));
    const qualified = names.filter((parts) => parts.length > 1);
    for (const [table = "", own] of Map.groupBy(qualified, ([name]) => name)) {
      const tables = new RegExp(`^${table.split("*").map(RegExp.escape).join(".*")}$`, "i");
      this.#byTable.push({
        tables,
        columns: new Set([...this.#everywhere, ...own.map(([, column = ""]) => column)]),
      });
    }
  }

  covers(table: string, column: string): boolean {
    return this.#of(table).has(column.toLowerCase());
  }

  /** Each `remove` method changes the record in place, at any depth, and says whether there was anything to remove. */
  removeFromEvent(event: unknown): boolean {
    return this.#everywhere.size > 0 && removeColumns(event, this.#everywhere);
  }

  removeFromRow(row: unknown, table: string): boolean {
    return removeColumns(row, this.#of(table));
  }

  removeFromEnvelope(envelope: JsonObject, table: string): boolean {
    const secrets = this.#of(table);
    if (secrets.size === 0) return false;
    // Each tool can attach the SQL statement, values and all.
    let removed = removeField(envelope, "query");
    if (envelope.isDdl !== true) removed = removeField(envelope, "sql") || removed;
    if (isObject(envelope.source)) removed = removeField(envelope.source, "query") || removed;
    for (const name of IMAGES) removed = removeColumns(envelope[name], secrets) || removed;
    return removed;
  }

  #of(table: string): ReadonlySet<string> {
    let columns = this.#everywhere;
    for (const own of this.#byTable) {
      if (own.tables.test(table))
        columns = columns === this.#everywhere ? own.columns : columns.union(own.columns);
    }
    return columns;
  }
}

/**
 * Masks secrets in text of unknown structure: whatever follows a secret's name, up to the next name.
 * It heeds every source's secrets, as the record may have been sent to the wrong one.
 */
export function secretMask(sources: readonly SourceSpec[]): (text: string) => string {
  const names = sources.flatMap(({ secrets }) => secrets.map((secret) => secret.replace(/.*\./, "")));
  if (names.length === 0) return (text) => text;
  const named = (name: string): string => String.raw`\\?["']${name}\\?["']\s*:`;
  const secret = named(`(?:${names.map(RegExp.escape).join("|")})`);
  const pattern = new RegExp(
    String.raw`(${secret})(?:\s*\{[^}]*)?.*?(?=,\s{0,80}${named(String.raw`\w{1,80}`)}|$)`,
    "gis",
  );
  return (text) => text.replace(pattern, `$1${REMOVED}`);
}

function removeColumns(value: unknown, secrets: ReadonlySet<string>): boolean {
  if (typeof value !== "object" || value === null) return false;
  const object = value as JsonObject;
  let removed = false;
  for (const name in object) {
    removed =
      (secrets.has(name.toLowerCase()) ? removeField(object, name) : removeColumns(object[name], secrets)) ||
      removed;
  }
  return removed;
}

function removeField(object: JsonObject, name: string): boolean {
  if ((object[name] ?? "") === "") return false;
  // The name stays, as an update that changed only this column must still show that it changed something.
  object[name] = null;
  return true;
}
