/** Which source databases the model reads. Two with a table of the same name must never mix by accident. */
export class DatabaseRoutes {
  /**
   * @param configured The databases to read, or none to read the first that sends one of a source's tables.
   * @param chosen That first database, by source. The caller stores it.
   */
  constructor(
    private readonly configured: readonly string[],
    readonly chosen: Record<string, string>,
  ) {}

  reads(source: string, database: string | null): boolean {
    if (database === null) return true;
    if (this.configured.length > 0) return this.configured.includes(database);
    return (this.chosen[source] ?? database) === database;
  }

  /** This database sent something usable. */
  used(source: string, database: string | null): void {
    if (database !== null) this.chosen[source] ??= database;
  }

  get databases(): readonly string[] {
    return this.configured.length > 0 ? this.configured : [...new Set(Object.values(this.chosen))];
  }
}
