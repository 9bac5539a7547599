/** A declaration that cannot work, found before any data flows. */
export class ModelError extends Error {
  override readonly name = "ModelError";
}

/** Names reach SQL, index names and generated code, so they are kept plain. */
export function checkName(name: string, what: string): void {
  if (!/^[a-z][a-z0-9_]*$/.test(name)) {
    throw new ModelError(`Cannot name a ${what} "${name}": use lower-case letters, digits and underscores`);
  }
}

export function pick<T>(columns: Readonly<Record<string, T>>, name: string, user: string): T {
  const column = Object.hasOwn(columns, name) ? columns[name] : undefined;
  if (column === undefined) {
    const known = Object.keys(columns).join(", ");
    throw new ModelError(`Cannot use the column "${name}" in ${user}: the columns there are ${known}`);
  }
  return column;
}
