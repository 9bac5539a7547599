const NAMES_KEPT = 2000;

/** For what is asked of each name in each row. Senders choose the names, so only so many, and no long ones, are kept. */
export function perName<T>(find: (name: string) => T, lengthMax: number): (name: string) => T {
  const known = new Map<string, T>();
  return (name) => {
    let found = known.get(name);
    if (found !== undefined) return found;
    found = find(name);
    if (known.size < NAMES_KEPT && name.length <= lengthMax) known.set(name, found);
    return found;
  };
}
