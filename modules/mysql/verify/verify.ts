import { type JsonObject, readEnvelope } from "../../ingestion/mod.ts";
import { ScratchMap } from "../../rows/mod.ts";
import type { Collector } from "../collector.ts";
import { ModelRows, parseRow } from "../model-rows.ts";
import type { Declared } from "../outlet.ts";
import { readCatalog } from "../server/catalog.ts";
import { mirrorsOf, timeIndexOf } from "../stored/mirrors.ts";
import { Comparison } from "./comparison.ts";
import type { Report } from "./report.ts";

export type Verify = typeof verify;

export function verify(
  collector: Collector,
  tables: readonly string[],
  signal: AbortSignal,
): Promise<Report> {
  return collector.ask(() => compare(collector, tables, signal));
}

/**
 * Compares the warehouse with the database while both go on changing. The collector is level with the database
 * before the reading begins and again after it ends, so a row that it logged nothing for in between stood still on both sides.
 */
async function compare(collector: Collector, names: readonly string[], signal: AbortSignal): Promise<Report> {
  const { outlet } = collector;
  const declared = outlet.declared.filter(({ spec }) => names.includes(spec.name));
  await collector.catchUp(names, signal);
  const { server, clock } = collector.session.parts;
  const { tables } = await readCatalog(server);

  using held = new DisposableStack();
  const comparisons: Comparison[] = [];
  const skipped: Report["not_compared"][number][] = [];
  for (const one of declared) {
    const table = one.spec.name;
    const mirrors = mirrorsOf(one.spec, one.generation.parts.model.tables).filter(
      // With a computed time, the database's row does not tell whether it has expired.
      (mirror) => one.generation.horizonOf(mirror.table) === -Infinity || timeIndexOf(mirror) >= 0,
    );
    if (!tables.has(table))
      skipped.push({ table, reason: "the database has no such table, or it is not granted" });
    else if (mirrors.length === 0)
      skipped.push({ table, reason: "no stored table has rows that follow from this table alone" });
    else comparisons.push(...mirrors.map((mirror) => held.use(new Comparison(one, mirror))));
  }

  const written = held.use(new WrittenKeys(declared));
  const watch = (message: string): void => written.note(message);
  outlet.watchers.add(watch);
  held.defer(() => outlet.watchers.delete(watch));
  await clock.read(performance.now());
  await collector.catchUp(names, signal);
  for (const comparison of comparisons)
    await comparison.read(server, outlet.policyFor(comparison.declared.spec.name), signal);
  await collector.catchUp(names, signal);

  const reports = comparisons.map((comparison) =>
    comparison.report((key) => written.has(comparison.declared, key)),
  );
  const ok = reports.length > 0 && reports.every(({ differing }) => differing === 0);
  return { ok, tables: reports, not_compared: skipped };
}

class WrittenKeys {
  readonly #keys = new ScratchMap();
  readonly #models: readonly ModelRows[];

  constructor(private readonly declared: readonly Declared[]) {
    this.#models = declared.map(({ spec, generation }) => new ModelRows(spec, generation.parts.zone));
  }

  note(message: string): void {
    const envelope = readEnvelope(parseRow(message));
    if (envelope.kind !== "rows") return;
    this.declared.forEach(({ spec }, at) => {
      if (spec.name !== envelope.table) return;
      for (const { row, old } of envelope.rows as { row: JsonObject; old: JsonObject | null }[]) {
        for (const image of old ? [row, { ...row, ...old }] : [row])
          this.#keys.add(`${at}/${this.#models[at]?.keyOf(image)}`);
      }
    });
  }

  has(table: Declared, key: string): boolean {
    return this.#keys.get(`${this.declared.indexOf(table)}/${key}`) !== undefined;
  }

  [Symbol.dispose](): void {
    this.#keys[Symbol.dispose]();
  }
}
