// A record is a message whose value is its text. What else an entry says of it goes in a header, where there is any.
import { z } from "zod";
import { RECORD_BYTES_MAX } from "../../limits.ts";
import type { Rejection } from "../../record.ts";
import type { Entry } from "../log.ts";
import type { Partition } from "./catalog.ts";
import { nameOf } from "./client/cluster.ts";
import { PARCELS } from "./subscription.ts";
import type { Incoming } from "./wire/read-batch.ts";
import type { Outgoing } from "./wire/write-batch.ts";

const KEY_CHARS_MAX = 256;
/** In one entry. No person's device sends so many at once. */
const KEYED_RECORDS_MAX = 100;

const headerSchema = z.object({
  source: z.string(),
  receivedMs: z.number(),
  origin: z.string().optional(),
  snapshot: z.object({ table: z.string(), asOfMs: z.number() }).nullable(),
  rejection: z.object({ line: z.number(), reason: z.string() }).optional(),
});

type Header = z.output<typeof headerSchema>;

export function headerOf(
  { source, receivedMs, origin, snapshot }: Entry,
  rejection?: Header["rejection"],
): string {
  return JSON.stringify({ source, receivedMs, origin, snapshot, rejection } satisfies Header);
}

export function recordMessages(entry: Entry): Outgoing[] {
  const isPlain = !entry.snapshot && entry.origin === undefined;
  const header = headerOf(entry);
  // Retention goes by a message's time, and a record that is replayed may have first come long ago.
  const timeMs = isPlain ? entry.receivedMs : Date.now();
  return entry.records.map((value, at) => ({
    key: entry.keys?.[at]?.slice(0, KEY_CHARS_MAX) ?? null,
    value,
    // The header also says that the size was checked, as the record came: it may have grown since.
    header: isPlain && 3 * value.length <= RECORD_BYTES_MAX ? null : header,
    timeMs,
  }));
}

/** A key's records past a number lose it, and so go to each partition in turn. */
export function withHotKeysSpread(entry: Entry): Entry {
  const counts = new Map<string | null, number>();
  const keys = entry.keys?.map((key) => {
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    return count > KEYED_RECORDS_MAX ? null : key;
  });
  return { ...entry, keys };
}

export function rejectionMessages(entry: Entry): Outgoing[] {
  return entry.rejections.map(({ text, ...rejection }) => ({
    key: entry.source,
    value: text,
    header: headerOf(entry, rejection),
    timeMs: Date.now(),
  }));
}

/** An entry for each run of a partition's messages that have the same header. */
export function entriesOf(partition: Partition, messages: readonly Incoming[]): Entry[] {
  const entries: Entry[] = [];
  for (let start = 0, end = 0; start < messages.length; start = end) {
    const header = messages[start]?.header ?? null;
    while (messages[end]?.header === header) end++;
    const entry = entryOf(partition, messages.slice(start, end), header === null ? undefined : parse(header));
    entries.push({ ...entry, partition: partition.key });
  }
  return entries;
}

function entryOf(partition: Partition, messages: readonly Incoming[], header: Header | undefined): Entry {
  const receivedMs = messages.at(-1)?.receivedMs ?? 0;
  if (partition.source === PARCELS) {
    const parcels = messages.flatMap(({ bytes }) => bytes ?? []);
    return { source: PARCELS, receivedMs, snapshot: null, records: [], rejections: [], parcels };
  }
  const records = messages.map(({ text }) => text);
  if (!header || messages.some(({ problem }) => problem)) {
    const source = partition.source ?? "";
    return {
      source,
      receivedMs,
      origin: nameOf(partition),
      snapshot: null,
      records,
      rejections: [],
      messages,
    };
  }
  const { rejection, ...arrival } = header;
  const source = partition.source ?? arrival.source;
  const rejections: Rejection[] = rejection ? records.map((text) => ({ ...rejection, text })) : [];
  return { ...arrival, source, records: rejection ? [] : records, rejections };
}

/** Another producer may use the header's name for something else. */
function parse(header: string): Header | undefined {
  try {
    return headerSchema.parse(JSON.parse(header));
  } catch {
    return undefined;
  }
}
