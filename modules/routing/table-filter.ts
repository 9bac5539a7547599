import { type Entry, readEnvelope } from "../ingestion/mod.ts";
import { isReplayMark } from "../runtime/mod.ts";

/** The entries cut down to one table's records. The others are passed over unparsed, unless they quote its name. */
export function entriesOfTable(entries: readonly Entry[], table: string): Entry[] {
  const quoted = JSON.stringify(table);
  const escaped = /^\w+$/.test(table) ? "\\u00" : "\\";
  const isOwn = (text: string): boolean =>
    (text.includes(quoted) || text.includes(escaped)) && tableIn(text) === table;

  return entries.flatMap((entry) => {
    const { snapshot } = entry;
    if (snapshot && snapshot.table !== table) return [];
    // The model has listed the other rejections, and with them whatever is no message of any table.
    const messages = entry.messages?.filter(({ text, problem }) => !problem && (snapshot || isOwn(text)));
    const rejections = entry.rejections.filter((one) => isReplayMark(one) && one.text.includes(quoted));
    const records =
      messages?.map(({ text }) => text) ?? (snapshot ? entry.records : entry.records.filter(isOwn));
    return records.length + rejections.length > 0 ? { ...entry, records, rejections, messages } : [];
  });
}

function tableIn(text: string): string | null {
  try {
    const envelope = readEnvelope(JSON.parse(text));
    return "table" in envelope ? envelope.table : null;
  } catch {
    return null;
  }
}
