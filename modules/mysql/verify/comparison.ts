import { formatDate } from "../../calendar/mod.ts";
import type { ColumnType, Value } from "../../model/mod.ts";
import { jsonRows } from "../../query/mod.ts";
import { keyOf, ScratchMap, Spool } from "../../rows/mod.ts";
import { ModelRows, parseRow } from "../model-rows.ts";
import { type Declared, fieldsOf } from "../outlet.ts";
import type { Policy } from "../row-writer.ts";
import type { Server } from "../server/server.ts";
import { scan } from "../snapshot/scan.ts";
import { type Mirror, timeIndexOf } from "../stored/mirrors.ts";
import { storedRows } from "../stored/rows.ts";
import type { Difference, TableReport } from "./report.ts";
import { Tally } from "./tally.ts";

const DIFFERENCES_SHOWN_MAX = 100;

/** A row on which the two sides did not agree when they were read. */
interface Suspect extends Pick<Difference, "problem" | "reason"> {
  readonly key: string | null;
  readonly source?: Value[];
  readonly warehouse?: Value[];
}

/** Holds one stored table against its source, row by row and in every column that it keeps. */
export class Comparison {
  readonly #columns: readonly (readonly [name: string, type: ColumnType])[];
  readonly #model: ModelRows;
  readonly #tally: Tally;
  readonly #suspects = new Spool();
  #imported = 0;

  constructor(
    readonly declared: Declared,
    private readonly mirror: Mirror,
  ) {
    const { zone } = declared.generation.parts;
    const { table, columns } = mirror;
    this.#columns = [...columns].map(([name, own]) => [name, table.columns[own] as ColumnType]);
    this.#model = new ModelRows(declared.spec, zone);
    this.#tally = new Tally(this.#columns, timeIndexOf(mirror), zone);
  }

  async read(server: Server, policy: Policy, signal: AbortSignal): Promise<void> {
    const { spec, generation } = this.declared;
    using unmatched = new ScratchMap();
    for await (const { rows } of scan(server, spec.name, policy, {
      only: fieldsOf(spec, Object.keys(spec.columns)),
    })) {
      signal.throwIfAborted();
      for (const row of rows) this.#readSource(row, unmatched);
    }
    const keyIn = keyOf(spec.key);
    for await (const rows of storedRows(this.mirror, spec.key, generation, signal)) {
      const extras = rows
        .map((row) => ({ key: keyIn(row) ?? "", warehouse: this.#valuesOf(row) }))
        .filter(({ key, warehouse }) => !this.#match(key, warehouse, unmatched));
      if (this.mirror.view !== "keepDeleted") await this.#suspectExtras(extras);
    }
    for (const page of unmatched.pages())
      for (const [key, values] of page)
        this.#suspect({ key, problem: "missing", source: JSON.parse(values) });
  }

  /** `wasWritten` tells the keys that changed after the reading began, which the two sides may have seen at different times. */
  report(wasWritten: (key: string) => boolean): TableReport {
    const differences: Difference[] = [];
    let inFlight = 0;
    for (const page of this.#suspects.pages()) {
      for (const suspect of page.map((line): Suspect => JSON.parse(line))) {
        const { key, source, warehouse } = suspect;
        // The day may have turned since it was read.
        if (source && !warehouse && this.#hasExpired(source)) continue;
        if (key !== null && wasWritten(key)) {
          inFlight++;
          continue;
        }
        if (source) this.#tally.add("source", source);
        if (warehouse) this.#tally.add("warehouse", warehouse);
        this.#tally.differ(source ?? warehouse ?? []);
        if (differences.length < DIFFERENCES_SHOWN_MAX) differences.push(this.#describe(suspect));
      }
    }
    const names = { table: this.declared.spec.name, stored_as: this.mirror.table.name };
    return { ...names, in_flight: inFlight, imported: this.#imported, ...this.#tally.report(), differences };
  }

  [Symbol.dispose](): void {
    this.#suspects[Symbol.dispose]();
  }

  #readSource(text: string, into: ScratchMap): void {
    const row = parseRow(text);
    const read = this.#filtered(this.#model.read(row));
    if (read === null) return;
    if (typeof read === "string") {
      this.#suspect({ key: this.#model.keyOf(row), problem: "unreadable", reason: read, source: [] });
      return;
    }
    const source = this.#valuesOf(read.image);
    if (this.#hasExpired(source)) return;
    if (!into.add(read.key, JSON.stringify(source)))
      this.#suspect({ key: read.key, problem: "repeated", source });
  }

  /** Null for a row that the stored table is not meant to have. */
  #filtered(read: ReturnType<ModelRows["read"]>): typeof read | null {
    if (typeof read === "string") return read;
    const { zone } = this.declared.generation.parts;
    try {
      return this.mirror.filters.every((passes) => passes(read.image, zone)) ? read : null;
    } catch (error) {
      return `a filter failed with ${error}`;
    }
  }

  /** False if the database has no such row. */
  #match(key: string, warehouse: Value[], unmatched: ScratchMap): boolean {
    const source = unmatched.get(key);
    if (source === undefined) return false;
    unmatched.delete(key);
    if (source === JSON.stringify(warehouse)) {
      this.#tally.add("source", warehouse);
      this.#tally.add("warehouse", warehouse);
    } else this.#suspect({ key, problem: "changed", source: JSON.parse(source), warehouse });
    return true;
  }

  async #suspectExtras(extras: readonly { key: string; warehouse: Value[] }[]): Promise<void> {
    const { spec, generation } = this.declared;
    const provenance = await generation.provenanceOf(
      spec,
      extras.map(({ key }) => key),
    );
    for (const [at, extra] of extras.entries()) {
      if (provenance[at] === "import") this.#imported++;
      else this.#suspect({ ...extra, problem: "extra" });
    }
  }

  #hasExpired(values: readonly Value[]): boolean {
    const horizonMs = this.declared.generation.horizonOf(this.mirror.table);
    return horizonMs > -Infinity && Number(values[timeIndexOf(this.mirror)] ?? Infinity) < horizonMs;
  }

  #valuesOf(row: Record<string, Value | undefined>): Value[] {
    return this.#columns.map(([name]) => row[name] ?? null);
  }

  #suspect(suspect: Suspect): void {
    this.#suspects.push(JSON.stringify(suspect));
  }

  #describe({ key, problem, reason, source, warehouse }: Suspect): Difference {
    const day = this.#tally.dayOf(source ?? warehouse ?? []);
    const found = {
      key: key === null ? {} : this.#model.rowWith(key),
      day: day === null ? null : formatDate(day),
      problem,
    };
    if (!source || !warehouse) return { ...found, reason };
    const { zone } = this.declared.generation.parts;
    const columns = this.#columns.flatMap(([name, type], at) => {
      if (source[at] === warehouse[at]) return [];
      const rows = [{ source: source[at] ?? null, warehouse: warehouse[at] ?? null }];
      return [[name, jsonRows({ columns: { source: type, warehouse: type }, rows, zone })[0]]];
    });
    return { ...found, columns: Object.fromEntries(columns) };
  }
}
