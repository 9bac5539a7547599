import type { Zone } from "../calendar/mod.ts";
import { compact, type JsonObject, Secrets } from "../ingestion/mod.ts";
import { type EventSourceSpec, type Model, pathsOf } from "../model/mod.ts";
import { hashText } from "../rows/mod.ts";
import { type SourceReader, USED } from "./record-reader.ts";
import { splitter } from "./splitter.ts";

/** Splits each record into rows that are keyed by the hash of its content. */
export function eventReader(source: EventSourceSpec, model: Model, zone: Zone): SourceReader {
  const splits = model.nodes.filter((node) => node.kind === "split").filter((node) => node.source === source);
  const split = splitter(source, splits, zone);
  const secrets = new Secrets(source);
  const keyOf = keyReader(source);
  return {
    open(into) {
      const outputs = splits.map((node) => into.events.getOrInsert(node, []));
      let received: { count: number } | undefined;
      return {
        scrub: (record) => secrets.removeFromEvent(record),
        read(record, text) {
          into.saw(split(record, hashText(compact(text)), outputs, text.length) ?? -Infinity);
          if (into.keys) into.key = keyOf(record);
          received ??= into.counter("received", source.name);
          received.count++;
          return USED;
        },
      };
    },
  };
}

function keyReader({ partitionBy, columns }: EventSourceSpec): (record: unknown) => string | null {
  const paths = partitionBy === null ? [] : pathsOf(partitionBy, columns[partitionBy]);
  const fields = paths.map((path) => path.replace(/^\$\./, "").split("."));
  return (record) => {
    for (const steps of fields) {
      const value = steps.reduce((part, step) => (part as JsonObject | null | undefined)?.[step], record);
      if (value !== null && value !== undefined)
        return typeof value === "string" ? value : JSON.stringify(value);
    }
    return null;
  };
}
