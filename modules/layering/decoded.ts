import { DAY_MS } from "../calendar/mod.ts";
import type { Arrival, BootstrapMarker, Rejection } from "../ingestion/mod.ts";
import type { SourceTableSpec, SplitNode } from "../model/mod.ts";
import type { Change } from "../rows/mod.ts";
import type { KeyedStep } from "./step.ts";

export interface TableInput {
  readonly steps: KeyedStep[];
  readonly markers: BootstrapMarker[];
}

/** `received` counts by event source or `source/table`; the others say why something was not used. */
export type Tally = "received" | "skipped" | "unknown_tables" | "other_databases";
export type Tallies = Record<Tally, Map<string, { count: number }>>;

const newCounter = (): { count: number } => ({ count: 0 });
const newInput = (): TableInput => ({ steps: [], markers: [] });

/** Some records of one source, as the typed rows and steps that operators take. */
export class Decoded {
  readonly events = new Map<SplitNode, Change[]>();
  readonly tables = new Map<SourceTableSpec, TableInput>();
  /** One from a broker has a time of arrival and an `origin` of its own, with its offset. */
  readonly rejections: (Rejection & { readonly origin?: string; readonly receivedMs?: number })[] = [];
  readonly tallies: Tallies = {
    received: new Map(),
    skipped: new Map(),
    unknown_tables: new Map(),
    other_databases: new Map(),
  };
  /** The time of the newest event or change. */
  newestMs = -Infinity;

  /** When the record being read arrived. */
  receivedMs: number;
  /** The device or row of the record just read. Readers set it only if there are `keys` to gather. */
  key: string | null = null;

  constructor(
    readonly arrival: Arrival,
    readonly keys: (string | null)[] | null = null,
  ) {
    this.receivedMs = arrival.receivedMs;
  }

  /** A device whose clock is years ahead says nothing of how far the stream has come. */
  saw(timeMs: number): void {
    if (timeMs > this.newestMs && timeMs < this.receivedMs + DAY_MS) this.newestMs = timeMs;
  }

  counter(tally: Tally, name: string): { count: number } {
    return this.tallies[tally].getOrInsertComputed(name, newCounter);
  }

  inputOf(table: SourceTableSpec): TableInput {
    return this.tables.getOrInsertComputed(table, newInput);
  }
}
