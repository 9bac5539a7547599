import type { Zone } from "../calendar/mod.ts";
import { BadRecord, isObject, PLAIN, show } from "../ingestion/mod.ts";
import { type EventSourceSpec, pathsOf, type SplitNode } from "../model/mod.ts";
import { type Change, generate, objectSource } from "../rows/mod.ts";
import { fieldSources, type Locate } from "./fields.ts";

/**
 * Adds a record's rows to `outputs`, which has a list for each split, and gives its time, if the source has one.
 * If it throws, it has added none.
 */
export type Splitter = (
  record: unknown,
  eventId: bigint,
  outputs: readonly Change[][],
  chars: number,
) => number | null;

/** Each element's row has a copy of the record's own texts, which together may be this many times the record. */
const COPIES_MAX = 16;

export function splitter(source: EventSourceSpec, splits: readonly SplitNode[], zone: Zone): Splitter {
  const scope = { dialect: PLAIN, absent: null, asObject, asArray, lacks, checkCopies };
  const shared = fieldSources(source.columns, locator("record", ""), zone, scope);
  const time = Object.keys(shared).find((name) => source.columns[name]?.type.kind === "time");
  const hasOne = source.oneOf.map((field) => `record[${JSON.stringify(field)}]`).join(" || ") || "true";

  const parts = splits.map(({ field, each, own, columns }, at) => {
    const sources: Record<string, string> = {
      ...fieldSources(own, locator("part", `${field}.`), zone, scope),
      event_id: "eventId",
      event_index: "index",
    };
    const row = objectSource(Object.keys(columns), (name) => sources[name] ?? `shared_${name}`);
    const name = JSON.stringify(field);
    const add = (part: string): string =>
      `{ const part = asObject(${part}, ${name}); outputs[${at}].push({ before: null, after: ${row} }); }`;
    if (field === null) return add("record");
    if (!each) return `if (record[${name}] != null) ${add(`record[${name}]`)}`;
    const copied = Object.keys(columns).filter((column) => {
      const isText = columns[column]?.kind === "text" || columns[column]?.kind === "id";
      return (
        isText &&
        !columns[column]?.repeats &&
        pathsOf(column, own[column]).some((path) => !own[column] || path.startsWith("$."))
      );
    });
    const copiedChars =
      copied.map((column) => `(outputs[${at}].at(-1).after.${column}?.length ?? 0)`).join(" + ") || "0";
    return `for (let all = asArray(record[${name}], ${name}), index = 0; index < all.length; index++) {
      ${add("all[index]")}
      if (index === ${COPIES_MAX}) checkCopies(${name}, all.length * (${copiedChars}), chars);
    }`;
  });
  const sharedReads = Object.entries(shared).map(([name, read]) => `const shared_${name} = ${read};`);

  return generate(
    `(record, eventId, outputs, chars, value) => {
      asObject(record, "it");
      ${sharedReads.join("\n")}
      if (!(${hasOne})) lacks(${JSON.stringify(source.oneOf)});
      ${splits.map((_, at) => `const length${at} = outputs[${at}].length;`).join("\n")}
      try {
        ${parts.join("\n")}
      } catch (error) {
        ${splits.map((_, at) => `outputs[${at}].length = length${at};`).join("\n")}
        throw error;
      }
      return ${time ? `shared_${time}` : "null"};
    }`,
    scope,
  );
}

function asObject(value: unknown, field: string): unknown {
  if (isObject(value)) return value;
  throw new BadRecord(`${field} must be a JSON object, got ${show(value)}`);
}

const NONE: readonly unknown[] = [];

function asArray(value: unknown, field: string): readonly unknown[] {
  if (value === undefined || value === null) return NONE;
  if (Array.isArray(value)) return value;
  throw new BadRecord(`${field} must be an array, got ${show(value)}`);
}

function checkCopies(field: string, copiedChars: number, recordChars: number): void {
  if (copiedChars <= COPIES_MAX * recordChars) return;
  throw new BadRecord(`${field} has too many elements for the long texts that each would get a copy of`);
}

function lacks(fields: readonly string[]): never {
  throw new BadRecord(`it must have one of ${fields.join(", ")}`);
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
