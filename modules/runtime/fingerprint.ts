import type { Model, Node } from "../model/mod.ts";
import { hashText } from "../rows/mod.ts";

/** Words for people, and what never reaches state or tables. */
const IGNORED = new Set(["grain", "secrets"]);

/**
 * Changes with any step, column, key or field of the model's tables. The text of its functions
 * is left out, since each runtime rewrites it.
 */
export function fingerprintOf({ nodes, tables }: Model): string {
  const described = JSON.stringify([nodes.map((node) => ({ ...node })), tables], (name, value: unknown) => {
    if (IGNORED.has(name) && (typeof value === "string" || Array.isArray(value))) return undefined;
    const place = nodes.indexOf(value as Node);
    return place === -1 ? value : place;
  });
  return hashText(described).toString(16);
}
