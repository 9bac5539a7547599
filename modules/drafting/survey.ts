// A first reading of a table, which knows nothing of it yet.
import type { JsonObject } from "../ingestion/mod.ts";
import {
  dateReadings,
  isDigits,
  isObject,
  numberReadings,
  PLAIN,
  undeclaredLayout,
} from "../ingestion/mod.ts";
import { columnOf, FieldProfile, isIdName, isTimeName } from "../routing/mod.ts";
import { DraftError, type Origin, type OriginRow } from "./origins/origin.ts";
import { PersonalValues } from "./personal-values.ts";

const FIELDS_MAX = 1000;
const LABELS_MAX = 1000;
/** Such as N/A, which in a column of numbers is no value. */
const GAP_LENGTH_MAX = 4;
/** No date or number is longer. */
const SCALAR_LENGTH_MAX = 80;
/** Only its name could show that 1.2.10 is a date. */
const VERSION = /^\d\d?[.-]\d\d?[.-]\d\d?$/;
const PLAIN_NUMERAL = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?$/i;

/** What the values of one field show. */
export class Field {
  /** Of those values that may be numbers, times or flags. */
  readonly profile: FieldProfile;
  readonly personal = new PersonalValues();
  values = 0;
  inList = false;
  /** Its least and greatest magnitude, and their sum. NaN unless every value is a plain number. */
  readonly sizes = { least: Infinity, greatest: 0, total: 0 };
  /** The first value that has digits, and yet is no number or date. */
  unread: string | undefined;
  #words = 0;
  /** Null once they are too many, or too long, for labels. */
  #different: Set<string> | null = new Set();
  readonly #isTimeName: boolean;

  /** `path` leads to it through any objects. */
  constructor(readonly path: readonly string[]) {
    this.profile = new FieldProfile([this.name]);
    this.#isTimeName = isTimeName(this.name);
  }

  get name(): string {
    return this.path.join(".");
  }

  get repeats(): boolean {
    return (this.#different?.size || Infinity) <= this.values / 2;
  }

  get isAllFlags(): boolean {
    return this.profile.type === "flag" && this.#words === 0;
  }

  /** What most values fit. The few that do not are found by the trial, which can then say where they are. */
  get likelyType(): string {
    const { type, values, hasFractions } = this.profile;
    if (this.values > 0 && values <= this.#words) return isIdName(this.name) ? "id" : "text";
    const { kind, scale = 0 } = columnOf(type).type;
    const overflows =
      /integer|decimal/.test(kind) && this.sizes.total * 10 ** scale > Number.MAX_SAFE_INTEGER;
    return overflows ? (hasFractions ? "text" : "id") : type;
  }

  add(value: unknown): void {
    const text = isDigits(value) ? value.rawJSON : String(value).trim();
    if (text === "") return;
    this.values++;
    this.personal.add(text);
    if (text.length > SCALAR_LENGTH_MAX || this.#different?.size === LABELS_MAX) this.#different = null;
    this.#different?.add(text);
    const size = PLAIN_NUMERAL.test(text) ? Math.abs(Number(text)) : NaN;
    this.sizes.least = Math.min(this.sizes.least, size);
    this.sizes.greatest = Math.max(this.sizes.greatest, size);
    this.sizes.total += size;
    const plain = text.length > SCALAR_LENGTH_MAX ? undefined : this.#plain(text, !Number.isNaN(size));
    if (plain !== undefined) this.profile.add(plain, PLAIN);
    else if (text.length > GAP_LENGTH_MAX) this.#words++;
    if (plain === undefined && text.length <= SCALAR_LENGTH_MAX && /\d/.test(text)) this.unread ??= text;
  }

  /** Any one reading will do to tell the type. */
  #plain(text: string, isNumeral: boolean): string | number | undefined {
    if (isNumeral && !this.#isTimeName) return text;
    if (/^(true|false)$/i.test(text)) return text.toLowerCase();
    if (isNumeral && /^\d{13}$/.test(text)) return Number(text);
    const mayBeDate = this.#isTimeName || (/\D/.test(text) && !VERSION.test(text));
    const [date] = mayBeDate ? dateReadings(text).values() : [];
    return date ?? numberReadings(text).values().next().value;
  }
}

export interface Survey {
  readonly rows: number;
  readonly fields: readonly Field[];
  /** Records that no model could take, by their place. */
  readonly broken: ReadonlyMap<string, OriginRow["problem"]>;
}

export async function survey(origin: Origin): Promise<Survey> {
  const fields = new Map<string, Field>();
  const fieldAt = (path: readonly string[]): Field => {
    if (fields.size > FIELDS_MAX)
      throw new DraftError(
        `${origin.table} has more than ${FIELDS_MAX} fields, which is the most that is read`,
      );
    return fields.getOrInsertComputed(path.join("."), () => new Field(path));
  };
  const visit = (value: unknown, path: readonly string[], inList: boolean): void => {
    if (Array.isArray(value)) for (const item of value) visit(item, path, true);
    else if (isObject(value) && !isDigits(value))
      for (const name of Object.keys(value)) visit((value as JsonObject)[name], [...path, name], inList);
    else {
      const field = fieldAt(path);
      field.inList ||= inList;
      if (value !== null) field.add(value);
    }
  };

  for (const name of origin.stated?.types.keys() ?? []) fieldAt([name]);
  const broken = new Map<string, OriginRow["problem"]>();
  let rows = 0;
  for await (const some of origin.rows(undeclaredLayout({ name: "", secrets: [] }, origin.table))) {
    for (const { row, problem, place } of some) {
      if (problem !== undefined || !row) broken.set(place, problem);
      else {
        rows++;
        visit(row, [], false);
      }
    }
  }
  return { rows, fields: [...fields.values()], broken };
}
