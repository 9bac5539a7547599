import type { RawRecord } from "../record.ts";
import { type Layout, nameFinder, secretFinder } from "./layout.ts";
import { rowIn } from "./row-keys.ts";

/** Gives a function that spells a JSON row's names as the model does, just as a CSV's header is. */
export function respeller(layout: Layout): (record: RawRecord) => RawRecord {
  const declaredAs = nameFinder(Object.keys(layout.fields));
  const secretAs = secretFinder(layout);
  return (record) => {
    const row = record.problem ? null : rowIn(record.text);
    if (!row) return record;
    let changed = false;
    for (const name of Object.keys(row)) {
      const field = declaredAs(name) ?? secretAs(name);
      if (field === null || field === name) continue;
      if (!Object.hasOwn(row, field)) row[field] = row[name];
      // A second spelling of a column is another column, but that of a secret is no less secret.
      else if (secretAs(name) === null) continue;
      delete row[name];
      changed = true;
    }
    return changed ? { line: record.line, text: JSON.stringify(row) } : record;
  };
}
