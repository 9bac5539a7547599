import type { Zone } from "../calendar/mod.ts";
import { compact, Secrets } from "../ingestion/mod.ts";
import type { EventSourceSpec, Model, Row } from "../model/mod.ts";
import { hashText } from "../rows/mod.ts";
import { type SourceReader, USED } from "./record-reader.ts";
import { splitter } from "./splitter.ts";

/** Splits each record into rows that are keyed by the hash of its content. */
export function eventReader(source: EventSourceSpec, model: Model, zone: Zone): SourceReader {
  const splits = model.nodes.filter((node) => node.kind === "split").filter((node) => node.source === source);
  const split = splitter(source, splits, zone);
  const secrets = new Secrets(source);
  const time = Object.keys(source.columns).find((name) => source.columns[name]?.type.kind === "time");
  return {
    open(into) {
      const rows = splits.map((node): Row[] => into.events.getOrInsert(node, []));
      return {
        scrub: (record) => secrets.removeFromEvent(record),
        read(record, text) {
          const eventId = hashText(compact(text));
          const shared = split(record, eventId, rows);
          if (time) into.saw(Number(shared[time]));
          into.eventIds.push(eventId);
          into.count("received", source.name);
          return USED;
        },
      };
    },
  };
}
