import type { Zone } from "../calendar/mod.ts";
import type { Provenance } from "../dedup/mod.ts";
import { type RawRecord, Secrets, slicesOf } from "../ingestion/mod.ts";
import {
  type ChangeSourceSpec,
  type Model,
  pathsOf,
  type SourceTableSpec,
  type TableSpec,
} from "../model/mod.ts";
import type { PlanRunner } from "../query/mod.ts";
import type { Policy } from "./row-writer.ts";

/** One model's state and tables. */
export interface Generation {
  readonly parts: { readonly model: Model; readonly zone: Zone };
  readonly reader: PlanRunner;
  /** The time before which a table's rows have expired, or -Infinity. */
  horizonOf(table: TableSpec): number;
  sourceKeys(table: SourceTableSpec): AsyncIterable<string[]>;
  seenAmong(tables: readonly SourceTableSpec[]): Promise<SourceTableSpec[]>;
  provenanceOf(table: SourceTableSpec, keys: readonly string[]): Promise<Provenance[]>;
}

/** What the collector needs of the warehouse. */
export interface Destination {
  readonly source: ChangeSourceSpec;
  readonly generations: () => readonly Generation[];
  /** Resolves once the records are durable. */
  take(origin: string, slices: Iterable<RawRecord[]>): Promise<unknown>;
  /** Resolves once all that was taken can be queried. */
  settled(): Promise<void>;
  ignoredTables(): Promise<string[]>;
}

/** A table of the database, as a model declares it. */
export interface Declared {
  readonly spec: SourceTableSpec;
  readonly generation: Generation;
}

/** The working copies of gh-ost, pt-online-schema-change and the server itself, and Freshet's own control tables. */
export const SHADOW = /^_.+_(gho|ghc|del|new|old)$|^#sql|^freshet_control_(namespaces|entries|audit)$/;

/** The way into the warehouse, and what its models make of each table. */
export class Outlet {
  /** Each sees every record before it is logged. */
  readonly watchers = new Set<(message: string) => void>();
  readonly #secrets: Secrets;

  constructor(readonly destination: Destination) {
    this.#secrets = new Secrets(destination.source);
  }

  get declared(): Declared[] {
    return this.#all.filter(({ spec }) => !spec.keyless);
  }

  /** The model could not tell which of such a table's rows a change is to. */
  get keyless(): string[] {
    return this.#all.flatMap(({ spec }) => (spec.keyless ? spec.name : []));
  }

  get #all(): Declared[] {
    const { source, generations } = this.destination;
    return generations().flatMap((generation) =>
      generation.parts.model.sourceTables
        .filter((spec) => spec.source.name === source.name)
        .map((spec) => ({ spec, generation })),
    );
  }

  declarationsOf(table: string): Declared[] {
    return this.declared.filter(({ spec }) => spec.name === table);
  }

  knows(table: string): boolean {
    return this.declarationsOf(table).length > 0;
  }

  /** A shadow's rows come again under the table's own name, which is also the one that its secrets are declared for. */
  isShadow(table: string): boolean {
    return SHADOW.test(table) && !this.knows(table);
  }

  columnsRead(table: string): Set<string> {
    return new Set(
      this.declarationsOf(table).flatMap(({ spec }) => fieldsOf(spec, Object.keys(spec.columns))),
    );
  }

  policyFor(table: string): Policy {
    return {
      isSecret: (column) => this.#secrets.removeFromRow({ [column]: true }, table),
      isRead: (column) => this.columnsRead(table).has(column),
    };
  }

  async send(origin: string, messages: Iterable<string>, signal: AbortSignal): Promise<void> {
    const records = Iterator.from(messages).map((text, at) => {
      signal.throwIfAborted();
      for (const watch of this.watchers) watch(text);
      return { line: at + 1, text };
    });
    await this.destination.take(origin, slicesOf(records));
  }
}

/** The database's columns that these of a model's are read from. */
export function fieldsOf({ columns }: SourceTableSpec, names: readonly string[]): string[] {
  return names.flatMap((name) => pathsOf(name, columns[name]));
}
