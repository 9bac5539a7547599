import type { SourceSpec } from "../model/mod.ts";
import { isObject, type JsonObject } from "./json.ts";
import { perName } from "./per-name.ts";

/** Stands in a masked text for what was taken out. */
export const REMOVED = '"(removed)"';

const REMEMBERED_LENGTH_MAX = 64;

/** Null where there are no secrets. */
type IsSecret = ((column: string) => boolean) | null;

/** Takes a source's secret columns out of its records, before anything is stored. */
export class Secrets {
  readonly #everywhere: IsSecret;
  readonly #of: (table: string) => IsSecret;

  constructor({ secrets }: Pick<SourceSpec, "secrets">) {
    const names = secrets.map((secret) => secret.toLowerCase().split(/\.(.*)/s, 2));
    const everywhere = names.flatMap((parts) => (parts.length === 1 ? parts : []));
    const qualified = names.flatMap(([table = "", column]) =>
      column === undefined
        ? []
        : { tables: new RegExp(`^${table.split("*").map(RegExp.escape).join(".*")}$`, "i"), column },
    );
    const tests = new Map<string, IsSecret>();
    const testWith = (own: readonly string[]): IsSecret =>
      tests.getOrInsertComputed(JSON.stringify(own), () => {
        const columns = new Set([...everywhere, ...own]);
        return columns.size === 0
          ? null
          : perName((column) => columns.has(column.toLowerCase()), REMEMBERED_LENGTH_MAX);
      });
    this.#everywhere = testWith([]);
    this.#of = perName(
      (table) => testWith(qualified.flatMap(({ tables, column }) => (tables.test(table) ? column : []))),
      REMEMBERED_LENGTH_MAX,
    );
  }

  covers(table: string, column: string): boolean {
    return this.#of(table)?.(column) ?? false;
  }

  /** Each `remove` method changes the record in place, at any depth, and says whether there was anything to remove. */
  removeFromEvent(event: unknown): boolean {
    return removeColumns(event, this.#everywhere);
  }

  removeFromRow(row: unknown, table: string): boolean {
    return removeColumns(row, this.#of(table));
  }

  removeFromEnvelope(envelope: JsonObject, table: string): boolean {
    const secrets = this.#of(table);
    if (secrets === null) return false;
    const { data, old, before, after, source, query, sql } = envelope;
    // Each tool can attach the SQL statement, values and all.
    let removed = query !== undefined && removeField(envelope, "query");
    if (sql !== undefined && envelope.isDdl !== true) removed = removeField(envelope, "sql") || removed;
    if (isObject(source)) removed = removeField(source, "query") || removed;
    for (const image of [data, old, before, after]) removed = removeColumns(image, secrets) || removed;
    return removed;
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

function removeColumns(value: unknown, isSecret: IsSecret): boolean {
  if (isSecret === null || typeof value !== "object" || value === null) return false;
  const object = value as JsonObject;
  let removed = false;
  for (const name in object) {
    const inner = object[name];
    if (inner === null) continue;
    if (
      isSecret(name) ? removeField(object, name) : typeof inner === "object" && removeColumns(inner, isSecret)
    )
      removed = true;
  }
  return removed;
}

function removeField(object: JsonObject, name: string): boolean {
  if ((object[name] ?? "") === "") return false;
  // The name stays, as an update that changed only this column must still show that it changed something.
  object[name] = null;
  return true;
}
