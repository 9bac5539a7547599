// Notices that a source table has gained a column, or that a column holds another type than it did.
// Keeps: the name and type of each column seen, and what was noticed. Never a value.
import type { Zone } from "../calendar/mod.ts";
import type { ChangeMessage, JsonObject } from "../ingestion/mod.ts";
import { BadRecord, isDigits, isObject } from "../ingestion/mod.ts";
import { pathsOf, ROW_KEY_FIELD, type SourceTableSpec } from "../model/mod.ts";
import { type ValueReader, valueReader } from "./values.ts";

/** Senders choose these, so they are bounded. */
const COLUMNS_MAX = 500;
const FINDINGS_MAX = 100;
const NAME_LENGTH_MAX = 128;

export interface Finding {
  readonly column: string;
  readonly change: "new" | "retyped";
  readonly from: string | null;
  /** Null if no value has shown it. */
  readonly to: string | null;
  /** When the first such record arrived. */
  readonly sinceMs: number;
}

interface SeenColumn {
  readonly name: string;
  type: string | null;
  /** Each tool writes a type its own way, so types compare only within one. */
  tool: number;
}

export interface DriftNotes {
  readonly columns: SeenColumn[];
  readonly findings: Finding[];
  /** Whether a whole row has come yet: in a change, and as a bare row. Until then no column is new. */
  readonly wholeRows: [changes: boolean, bare: boolean];
}

export interface DriftOptions {
  readonly zone: Zone;
  /** When the table was declared, if that is known. What arrived by then is how the table was, and the rest is drift. */
  readonly declaredMs?: number | undefined;
  readonly report: (finding: Finding) => void;
}

export type DriftWatches = ReadonlyMap<SourceTableSpec, DriftWatch>;

export class DriftWatch {
  readonly #columns: Map<string, SeenColumn>;
  /** The columns in the order of the last row, which nearly always is that of the next. */
  readonly #order: SeenColumn[] = [];
  readonly #declared = new Map<string, { readonly type: string; readonly read: ValueReader }>();

  /** The caller stores `notes`. */
  constructor(
    table: SourceTableSpec,
    private readonly notes: DriftNotes,
    private readonly options: DriftOptions,
  ) {
    this.#columns = new Map(notes.columns.map((column) => [column.name, column]));
    for (const [name, column] of Object.entries(table.columns)) {
      const { kind, scale } = column.type;
      const type = scale === undefined ? kind : `${kind}(${scale})`;
      for (const field of pathsOf(name, column))
        this.#declared.set(field, { type, read: valueReader(field, column, options.zone) });
    }
  }

  get findings(): readonly Finding[] {
    return this.notes.findings;
  }

  /** The rows of a message share their columns, so the first speaks for all. Canal states its types in `envelope`. */
  see(message: ChangeMessage, envelope: JsonObject | null, receivedMs: number): void {
    const row = message.rows[0]?.row;
    if (!isObject(row)) return;
    const stated = isObject(envelope?.mysqlType) ? envelope.mysqlType : null;
    const way = envelope ? 0 : 1;
    const tool = stated ? -1 : toolOf(message);
    const expected = this.notes.wholeRows[way] || this.options.declaredMs !== undefined;
    let at = 0;
    for (const name in row) {
      // The values in a file say nothing of the types in the database.
      const type = stated ? statedType(stated[name]) : envelope && typeOf(row[name]);
      let column = this.#order[at];
      if (column?.name !== name) {
        column = this.#columns.get(name) ?? this.#learn({ name, type, tool }, expected, receivedMs);
        if (!column) continue;
        this.#order[at] = column;
      }
      at++;
      // A JSON column may hold anything.
      if (type === null || (type === column.type && tool === column.tool) || column.type === "json") continue;
      if (column.type !== null && tool === column.tool)
        this.#find({ column: name, change: "retyped", from: column.type, to: type, sinceMs: receivedMs });
      Object.assign(column, { type, tool });
    }
    if (message.operation === "insert" || message.operation === "snapshot") this.notes.wholeRows[way] = true;
  }

  /** For a change with rows that could not be read: finds the columns whose declared type no longer holds them. */
  seeUnreadable({ rows, dialect }: ChangeMessage, sinceMs: number): void {
    for (const [column, { type, read }] of this.#declared) {
      for (const { row } of rows) {
        const value = isObject(row) ? (row[column] ?? null) : null;
        try {
          if (value !== null) read(value, dialect);
        } catch (error) {
          if (!(error instanceof BadRecord)) continue;
          this.#find({ column, change: "retyped", from: type, to: typeOf(value) ?? "number", sinceMs });
          break;
        }
      }
    }
  }

  #learn(column: SeenColumn, isNew: boolean, sinceMs: number): SeenColumn | undefined {
    const { name, type } = column;
    if (this.#columns.size >= COLUMNS_MAX || name.length > NAME_LENGTH_MAX) return undefined;
    this.#columns.set(name, column);
    this.notes.columns.push(column);
    if (isNew && name !== ROW_KEY_FIELD && !this.#declared.has(name))
      this.#find({ column: name, change: "new", from: null, to: type, sinceMs });
    return column;
  }

  #find(finding: Finding): void {
    const { findings } = this.notes;
    // A late record from before the change shows the old type again.
    const known = findings.some(
      ({ column, change, from, to }) =>
        column === finding.column && change === "retyped" && (finding.to === to || finding.to === from),
    );
    if (known || findings.length >= FINDINGS_MAX || finding.sinceMs <= (this.options.declaredMs ?? -1))
      return;
    findings.push(finding);
    this.options.report(finding);
  }
}

function toolOf({ dialect, timeMs }: ChangeMessage): number {
  const { countsWallClock, base64Decimals, utcTimestamps } = dialect;
  return +countsWallClock + 2 * +base64Decimals + 4 * +utcTimestamps + (timeMs === null ? 8 : 0);
}

const statedType = (type: unknown): string | null => (typeof type === "string" ? type.slice(0, 60) : null);

/** Null where a value shows nothing: digits in quotes may be text or a number, and 0 may be a zero date. */
function typeOf(value: unknown): string | null {
  if (!value) return null;
  if (typeof value === "string") return mayBeNumeral(value) && !Number.isNaN(+value) ? null : "text";
  return typeof value === "object" && !isDigits(value) ? "json" : "number";
}

/** Spares most words, and dates, the conversion. */
const mayBeNumeral = (text: string): boolean =>
  text.charCodeAt(0) <= 57 && !(text[4] === "-" && text[7] === "-");
