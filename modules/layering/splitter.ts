import type { Zone } from "../calendar/mod.ts";
import { BadRecord, isObject, type JsonObject, PLAIN, show } from "../ingestion/mod.ts";
import type { EventSourceSpec, Row, SplitNode } from "../model/mod.ts";
import { generate, objectSource } from "../rows/mod.ts";
import { fieldSources, type Locate } from "./fields.ts";

/**
 * Adds a record's rows to `rows`, which has a list for each split, and gives the columns that they share.
 * If it throws, it has added none.
 */
export type Splitter = (record: unknown, eventId: bigint, rows: readonly Row[][]) => Row;

type ReadShared = (record: JsonObject) => Row;
type ReadPart = (record: JsonObject, part: JsonObject, shared: Row, eventId: bigint, index: number) => Row;
type SplitPart = (record: JsonObject, shared: Row, eventId: bigint, rows: Row[]) => void;

export function splitter(source: EventSourceSpec, splits: readonly SplitNode[], zone: Zone): Splitter {
  const readShared = sharedReader(source, zone);
  const parts = splits.map((split) => partSplitter(split, partReader(split, zone)));
  const lengthsBefore = splits.map(() => 0);

  return (record, eventId, rows) => {
    if (!isObject(record)) throw new BadRecord(`it must be a JSON object, got ${show(record)}`);
    const shared = readShared(record);
    if (source.oneOf.length > 0 && !source.oneOf.some((field) => record[field])) {
      throw new BadRecord(`it must have one of ${source.oneOf.join(", ")}`);
    }
    for (let at = 0; at < parts.length; at++) lengthsBefore[at] = rows[at]?.length ?? 0;
    try {
      for (let at = 0; at < parts.length; at++) parts[at]?.(record, shared, eventId, rows[at] ?? []);
      return shared;
    } catch (error) {
      for (const [at, length] of lengthsBefore.entries()) rows[at]?.splice(length);
      throw error;
    }
  };
}

function partSplitter({ field, each }: SplitNode, read: ReadPart): SplitPart {
  const asObject = (part: unknown): JsonObject => {
    if (isObject(part)) return part;
    throw new BadRecord(`${each ? "each of " : ""}${field} must be an object, got ${show(part)}`);
  };
  return (record, shared, eventId, rows) => {
    const part = field === null ? record : record[field];
    if (part === undefined || part === null) return;
    if (!each) return void rows.push(read(record, asObject(part), shared, eventId, 0));
    if (!Array.isArray(part)) throw new BadRecord(`${field} must be an array, got ${show(part)}`);
    for (let index = 0; index < part.length; index++) {
      rows.push(read(record, asObject(part[index]), shared, eventId, index));
    }
  };
}

function sharedReader({ columns }: EventSourceSpec, zone: Zone): ReadShared {
  const scope = { dialect: PLAIN, absent: null };
  const fields = fieldSources(columns, locator("record", ""), zone, scope);
  return generate(
    `(record, value) => ${objectSource(Object.keys(fields), (name) => `${fields[name]}`)}`,
    scope,
  );
}

function partReader({ field, own, columns }: SplitNode, zone: Zone): ReadPart {
  const scope = { dialect: PLAIN, absent: null };
  const fields: Record<string, string> = {
    ...fieldSources(own, locator("part", `${field}.`), zone, scope),
    event_id: "eventId",
    event_index: "index",
  };
  const row = objectSource(Object.keys(columns), (name) => fields[name] ?? `shared.${name}`);
  return generate(`(record, part, shared, eventId, index, value) => ${row}`, scope);
}

function locator(variable: string, prefix: string): Locate {
  return (path) => {
    const fromRoot = path.startsWith("$.");
    const relative = fromRoot ? path.slice(2) : path;
    const steps = relative.split(".").map((step) => `?.[${JSON.stringify(step)}]`);
    return {
      source: (fromRoot ? "record" : variable) + steps.join(""),
      name: (fromRoot ? "" : prefix) + relative,
    };
  };
}
