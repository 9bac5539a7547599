import type { SourceSpec } from "../model/mod.ts";
import { isObject, type JsonObject } from "./json.ts";

const IMAGES = ["data", "old", "before", "after"];

/** Takes a source's secret columns out of its records, before anything is stored. */
export class Secrets {
  readonly #everywhere: ReadonlySet<string>;
  readonly #byTable = new Map<string, Set<string>>();

  constructor({ secrets }: SourceSpec) {
    const names = secrets.map((secret) => secret.toLowerCase().split("."));
    this.#everywhere = new Set(names.flatMap((parts) => (parts.length === 1 ? parts : [])));
    for (const [table, column] of names) {
      if (table && column) this.#byTable.set(table, new Set([...this.#of(table), column]));
    }
  }

  /** Each `remove` method changes the record in place, and says whether there was anything to remove. */
  removeFromEvent(value: unknown): boolean {
    if (this.#everywhere.size === 0 || typeof value !== "object" || value === null) return false;
    const removed = removeColumns(value, this.#everywhere);
    return Object.values(value).filter((inner) => this.removeFromEvent(inner)).length > 0 || removed;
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
    return this.#byTable.get(table.toLowerCase()) ?? this.#everywhere;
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
  return (text) => text.replace(pattern, '$1"(removed)"');
}

function removeColumns(rows: unknown, secrets: ReadonlySet<string>): boolean {
  if (Array.isArray(rows)) return rows.filter((row) => removeColumns(row, secrets)).length > 0;
  if (!isObject(rows)) return false;
  let removed = false;
  for (const column in rows) {
    if (secrets.has(column.toLowerCase())) removed = removeField(rows, column) || removed;
  }
  return removed;
}

function removeField(object: JsonObject, name: string): boolean {
  if ((object[name] ?? "") === "") return false;
  // The name stays, as an update that changed only this column must still show that it changed something.
  object[name] = null;
  return true;
}
