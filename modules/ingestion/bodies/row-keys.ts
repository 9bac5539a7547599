import { DatabaseSync } from "node:sqlite";
import { ROW_KEY_FIELD } from "../../model/mod.ts";
import { hashText } from "../../rows/mod.ts";
import {
  isDigits,
  isObject,
  type JsonObject,
  mayHoldLongNumber,
  nestsDeeperThan,
  parseCarefully,
} from "../json.ts";
import { NESTING_MAX } from "../limits.ts";
import { perName } from "../per-name.ts";
import type { RawRecord } from "../record.ts";
import { Secrets } from "../secrets.ts";
import { NO_ID, plainId } from "./csv-cells.ts";
import { type Layout, lettersOf, NAME_LENGTH_MAX } from "./layout.ts";

/** A database with no name keeps this much in memory, and the rest in a file that nothing outlives. */
const SET_UP = `PRAGMA temp_store = FILE; PRAGMA cache_size = -32768; PRAGMA journal_mode = OFF;
  CREATE TABLE seen (hash INTEGER PRIMARY KEY, times INTEGER NOT NULL); BEGIN`;

const DECIMAL = /^-?\d{1,40}[.,]\d{1,40}$/;
const TIME = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d)(?:\.0+\b)?)?)?/;

/**
 * Keys the rows of one snapshot of a table that has no key: a hash of the row's values, and how many rows so far have had
 * them. Identical rows thus stay apart, yet each gets the same key in any file that holds it as often, in any order.
 */
export class RowKeys implements Disposable {
  readonly #counts = new DatabaseSync("");
  readonly #count: (hash: bigint) => unknown;
  readonly #secrets: Secrets;
  readonly #lettersOf = perName(lettersOf, NAME_LENGTH_MAX);

  constructor(private readonly layout: Layout) {
    this.#secrets = new Secrets(layout.source);
    this.#counts.exec(SET_UP);
    const first = this.#counts.prepare("INSERT OR IGNORE INTO seen VALUES (?, 1)");
    const again = this.#counts.prepare("UPDATE seen SET times = times + 1 WHERE hash = ? RETURNING times");
    this.#count = (hash) => (first.run(hash).changes ? 1 : again.get(hash)?.times);
  }

  /** A record that is no row is left for the decoder to refuse. */
  add(record: RawRecord): RawRecord {
    const row = record.problem ? null : rowIn(record.text);
    if (!row || Object.keys(row).length === 0) return record;
    // A hash of a short secret would give it away.
    this.#secrets.removeFromRow(row, this.layout.table);
    const hash = hashText(valuesOf(row, this.#lettersOf));
    const key = `${hash.toString(16)}-${this.#count(BigInt.asIntN(64, hash))}`;
    return { line: record.line, text: `${record.text.slice(0, -1)},"${ROW_KEY_FIELD}":"${key}"}` };
  }

  [Symbol.dispose](): void {
    this.#counts.close();
  }
}

/** Null unless the text is a JSON object. */
export function rowIn(text: string): JsonObject | null {
  if (nestsDeeperThan(NESTING_MAX, text)) return null;
  try {
    const row: unknown = mayHoldLongNumber(text) ? parseCarefully(text) : JSON.parse(text);
    return isObject(row) && !isDigits(row) ? row : null;
  } catch {
    return null;
  }
}

/**
 * The keys are stored, so this must never change. It leaves out the order of columns and how names and values are
 * spelled, so a row has one key whether or not its table was declared when it was read.
 */
function valuesOf(row: JsonObject, plainName: (name: string) => string): string {
  const values: string[] = [];
  for (const name in row) {
    const value = row[name] ?? "";
    const text = typeof value === "string" ? plain(value) : plain(JSON.stringify(value));
    if (text !== "" && name !== ROW_KEY_FIELD) values.push(`${plainName(name)}=${text}`);
  }
  return JSON.stringify(values.sort());
}

function plain(written: string): string {
  if (NO_ID.test(written)) return "";
  const text = plainId(written);
  if (DECIMAL.test(text)) return text.replace(",", ".").replace(/(?:\.|(?<=[1-9]))0*$/, "");
  if (!TIME.test(text)) return text;
  return text.replace(TIME, (_, year, month, day, hour = 0, minute = 0, second = 0) =>
    [year, month, day, hour, minute, second].map(Number).join(),
  );
}
