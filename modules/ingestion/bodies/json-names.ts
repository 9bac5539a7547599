import type { RawRecord } from "../record.ts";
import { type Layout, NAME_LENGTH_MAX, nameFinder, secretFinder } from "./layout.ts";
import { rowIn } from "./row-keys.ts";

const SETTLED_NAMES_MAX = 100;

/** Gives a function that spells a JSON row's names as the model does, just as a CSV's header is. */
export function respeller(layout: Layout): (record: RawRecord) => RawRecord {
  const declaredAs = nameFinder(Object.keys(layout.fields));
  const secretAs = secretFinder(layout);
  const settled = new SettledNames();
  return (record) => {
    const row = record.problem || settled.areAllIn(record.text) ? null : rowIn(record.text);
    if (!row) return record;
    let changed = false;
    for (const name of Object.keys(row)) {
      const field = declaredAs(name) ?? secretAs(name);
      if (field === null || field === name) {
        settled.add(name);
        continue;
      }
      if (!Object.hasOwn(row, field)) row[field] = row[name];
      // A second spelling of a column is another column, but that of a secret is no less secret.
      else if (secretAs(name) === null) continue;
      delete row[name];
      changed = true;
    }
    return changed ? { line: record.line, text: JSON.stringify(row) } : record;
  };
}

/** The names that have been found to stay as they are. A row with no others need not be parsed. */
class SettledNames {
  readonly #names = new Set<string>();
  #otherName: RegExp | null = null;

  add(name: string): void {
    const names = this.#names;
    if (
      names.size >= SETTLED_NAMES_MAX ||
      names.has(name) ||
      name.length > NAME_LENGTH_MAX ||
      name.includes('"')
    )
      return;
    names.add(name);
    this.#otherName = null;
  }

  /** An escape could hide a name. */
  areAllIn(json: string): boolean {
    if (this.#names.size === 0 || json.includes("\\")) return false;
    this.#otherName ??= new RegExp(
      String.raw`[{,]\s*"(?!(?:${[...this.#names].map(RegExp.escape).join("|")})")`,
    );
    return !this.#otherName.test(json);
  }
}
