import type { Zone } from "../calendar/mod.ts";
import { BadRecord } from "../ingestion/mod.ts";
import { type Columns, pathsOf } from "../model/mod.ts";
import { SHORTCUTS, valueReader } from "./values.ts";

/** Where generated code finds a field, and what an error calls it. */
export type Locate = (path: string) => { readonly source: string; readonly name: string };

/**
 * Source for `generate` that reads each column out of parsed JSON, with its helpers added to `scope`.
 * It expects the variables `value` (scratch), `dialect`, and `absent`, which a missing field becomes.
 */
export function fieldSources(
  columns: Columns,
  locate: Locate,
  zone: Zone,
  scope: Record<string, unknown>,
): Record<string, string> {
  const bind = (helper: unknown): string => {
    const name = `helper${Object.keys(scope).length}`;
    scope[name] = helper;
    return name;
  };
  const sources = Object.entries(columns).map(([name, column]) => {
    const fields = pathsOf(name, column).map(locate);
    const field = fields.map(({ name }) => name).join(" or ");
    const found = fields
      .map(({ source }) => source)
      .reduce((first, second) => `${bind(either)}(${first}, ${second})`);
    const read = bind(valueReader(field, column, zone));
    const [usual, result] = SHORTCUTS[column.type.kind] ?? ["false", "null"];
    const unusual = `value === undefined ? absent : value === null ? null : ${read}(value, dialect)`;
    const source = `(value = ${found}, ${usual} ? ${result} : ${unusual})`;
    return [name, column.reading.required ? `${bind(requirer(field))}(${source})` : source];
  });
  return Object.fromEntries(sources);
}

/** The first that has a value. Null, which says more than absence, if neither has. */
function either(first: unknown, second: unknown): unknown {
  return first ?? (second === undefined ? first : second);
}

function requirer(field: string): (value: unknown) => unknown {
  return (value) => {
    if (value === null || value === "") throw new BadRecord(`${field} is missing`);
    return value;
  };
}
