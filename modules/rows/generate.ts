/**
 * Turns the source of a function into that function, with `scope` as its free variables.
 *
 * A loop over column names makes every property access a hash lookup, since one loop sees every
 * table. Code generated for each table gets fixed offsets instead. Only names from the model go
 * into `source`, never data.
 */
export function generate<F>(source: string, scope: Record<string, unknown> = {}): F {
  return new Function(...Object.keys(scope), `"use strict"; return ${source};`)(...Object.values(scope)) as F;
}

/** The source of an object with these properties. */
export function objectSource(
  names: readonly string[],
  sourceOf: (name: string, index: number) => string,
): string {
  return `({ ${names.map((name, index) => `${name}: ${sourceOf(name, index)}`).join(", ")} })`;
}
