import { setImmediate } from "node:timers/promises";
import type { Entry, JsonObject, LogReader } from "../ingestion/mod.ts";
import { isObject, PLAIN, readEnvelope, retained } from "../ingestion/mod.ts";
import { Profile } from "./profile.ts";
import { entriesOfTable } from "./table-filter.ts";

const CHUNK_BYTES = 2 ** 18;

export interface SampleOptions {
  readonly table: string;
  readonly reads: (database: string | null) => boolean;
  /** Asked between chunks, since the log may take hours to read. */
  readonly isEnough: (profile: Profile) => boolean;
}

export interface Sample {
  readonly profile: Profile;
  /** It covers all that the log has. */
  readonly isWhole: boolean;
  /** Those that have the table, and are not read. */
  readonly otherDatabases: readonly string[];
}

/** Profiles a table's retained rows, the earliest first. */
export async function sample(
  follower: LogReader,
  { table, reads, isEnough }: SampleOptions,
): Promise<Sample> {
  const profile = new Profile();
  const others = new Set<string>();
  const add = ({ snapshot }: Entry, record: unknown): void => {
    if (!isObject(record)) return;
    if (snapshot) {
      profile.add(record, PLAIN);
      return;
    }
    const message = readEnvelope(record);
    if (message.kind !== "rows") return;
    if (!reads(message.database)) {
      if (others.size < 10) others.add(`${message.database}`);
      return;
    }
    profile.statedKey = keyStatedIn(record) ?? profile.statedKey;
    for (const { row } of message.rows) if (isObject(row)) profile.add(row, message.dialect);
  };

  for await (const entries of retained(follower, CHUNK_BYTES)) {
    if (isEnough(profile)) return { profile, isWhole: false, otherDatabases: [...others] };
    for (const entry of entriesOfTable(entries, table)) {
      for (const text of entry.records) {
        try {
          add(entry, JSON.parse(text, keepDigits));
        } catch {
          // The route will list it as a dead letter.
        }
      }
    }
    await setImmediate();
  }
  return { profile, isWhole: true, otherDatabases: [...others] };
}

/** 10.00 shows that its column has two places, and a long id must not look rounded. */
function keepDigits(_name: string, value: unknown, context?: { source?: string }): unknown {
  const source = typeof value === "number" ? context?.source : undefined;
  return source && /\.\d*0$|.{16}/.test(source) ? JSON.rawJSON(source) : value;
}

/** Canal states it, and Maxwell does if asked to. */
function keyStatedIn({ pkNames, primary_key_columns }: JsonObject): string[] | null {
  const names = pkNames ?? primary_key_columns;
  return Array.isArray(names) && names.length > 0 ? names.map(String) : null;
}
