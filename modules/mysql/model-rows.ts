import { formatDate, type Zone } from "../calendar/mod.ts";
import {
  BadRecord,
  type ChangeMessage,
  type JsonObject,
  mayHoldUnstorable,
  PLAIN,
  parseCarefully,
} from "../ingestion/mod.ts";
import { type Image, type KeyedStep, StepReader } from "../layering/mod.ts";
import { type ColumnType, pathsOf, type SourceTableSpec } from "../model/mod.ts";

const MESSAGE = { kind: "rows", database: null, table: "", rows: [], dialect: PLAIN, timeMs: 0 } as const;
const AS_SNAPSHOT: ChangeMessage = { ...MESSAGE, operation: "snapshot" };
const AS_DELETE: ChangeMessage = { ...MESSAGE, operation: "delete", identified: true };

export function parseRow(text: string): JsonObject {
  return (mayHoldUnstorable(text) ? parseCarefully : JSON.parse)(text);
}

/** Reads the database's rows exactly as the warehouse does, so that their keys and values can be held against its own. */
export class ModelRows {
  readonly #reader: StepReader;

  constructor(
    private readonly spec: SourceTableSpec,
    zone: Zone,
  ) {
    this.#reader = new StepReader(spec, zone);
  }

  /** A row's key and values, or why the model cannot read it. */
  read(row: JsonObject, as = AS_SNAPSHOT, isCareful = false): { key: string; image: Image } | string {
    const steps: KeyedStep[] = [];
    try {
      this.#reader.read(as, { row, old: null }, 0, steps);
    } catch (error) {
      if (error instanceof BadRecord || isCareful) return (error as Error).message;
      // A long number is wanted digit for digit.
      return this.read(parseCarefully(JSON.stringify(row)) as JsonObject, as, true);
    }
    const [{ key, step }] = steps as [KeyedStep];
    return { key, image: step.image };
  }

  /** Whatever is wrong with the row's other columns. */
  keyOf(row: JsonObject): string | null {
    const read = this.read(row, AS_DELETE);
    return typeof read === "string" ? null : read.key;
  }

  /** The least row that has this key, as `keyOf` in the rows module wrote it. */
  rowWith(key: string): Record<string, string> {
    const { key: names, columns } = this.spec;
    let rest = key;
    const fields = names.map((name, at) => {
      const isLast = at === names.length - 1;
      const from = isLast ? 0 : rest.indexOf(":") + 1;
      const to = isLast ? rest.length : from + Number.parseInt(rest, 10);
      const part = rest.slice(from, to);
      rest = rest.slice(to);
      return [pathsOf(name, columns[name])[0], this.#written(part, columns[name]?.type)];
    });
    return Object.fromEntries(fields);
  }

  #written(stored: string, type: ColumnType | undefined): string {
    if (type?.kind === "time") return new Date(Number(stored)).toISOString();
    if (type?.kind === "date") return formatDate(Number(stored));
    return type?.kind === "decimal" ? `${stored}e-${type.scale}` : stored;
  }
}
