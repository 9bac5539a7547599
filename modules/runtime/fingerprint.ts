// The steps of a model as hashes. They are stored, so a field that is added to a step rebuilds every warehouse, unless
// it is undefined where it is not used. Of a function they hold only that it is one.
import type { Model, TableSpec } from "../model/mod.ts";
import { hashText } from "../rows/mod.ts";
import { DEAD_LETTERS } from "./dead-letters.ts";

/** Raise it when the same model and log would give other rows or other state. Every warehouse is then rebuilt. */
export const ENGINE_REVISION = 2;

interface Digest {
  readonly hash: string;
  readonly hasFunctions: boolean;
}

const digests = new WeakMap<object, Digest>();

/** Changes with any step, column, key or field of the model's tables. */
export function fingerprintOf({ nodes, tables }: Model): string {
  const stored = Object.fromEntries(tables.map((table) => [table.name, structureOf(stepsOf(table))]).sort());
  return structureOf([nodes, stored, DEAD_LETTERS]);
}

/** All of a table's declaration that decides its rows. */
export const stepsOf = ({ node, lookups, time }: TableSpec): object => [node, lookups, time];

export const structureOf = (part: object): string => digestOf(part).hash;

/** What a generation is stored under: eight hex digits that follow from all that tells it from the others. */
export const generationName = (identity: object): string =>
  structureOf(identity).padStart(16, "0").slice(0, 8);

export const hasFunctions = (table: TableSpec): boolean => digestOf(stepsOf(table)).hasFunctions;

function digestOf(part: unknown): Digest {
  if (typeof part === "function") return { hash: "function", hasFunctions: true };
  if (typeof part !== "object" || part === null)
    return { hash: `${typeof part} ${part}`, hasFunctions: false };
  return digests.getOrInsertComputed(part, () => {
    const fields = Object.entries(part)
      .filter(([name, value]) => value !== undefined && name !== "partitionBy")
      .map(([name, value]) => [name, digestOf(value)] as const);
    return {
      hash: hashText(JSON.stringify(fields.map(([name, { hash }]) => [name, hash]))).toString(16),
      hasFunctions: fields.some(([, { hasFunctions }]) => hasFunctions),
    };
  });
}
