// What the values of some rows say about their columns. It keeps no value.
import { parseTime } from "../calendar/mod.ts";
import { type Dialect, isDigits, type JsonObject } from "../ingestion/mod.ts";
import { ROW_KEY_FIELD } from "../model/mod.ts";
import { decimalOf, SCALE_MAX } from "./column-types.ts";
import { isIdName, isMoneyName, isTimeName, snakeCase } from "./names.ts";

const FIELDS_MAX = 1000;
/** All that a double holds. */
const DIGITS_MAX = 15;

const NUMERAL = /^-?(\d+)(?:\.(\d+))?(?:e([+-]?\d{1,3}))?$/i;
/** What a double adds, as in 0.30000000000000004. */
const NOISE = /(?:0{7,}|9{7,})\d{0,3}$/;

type Sort = "number" | "numeral" | "flag" | "date" | "time" | "text" | "nested";

export class FieldProfile {
  /** The rows in which it has a value. */
  values = 0;
  readonly #sorts = new Set<Sort>();
  #places = 0;
  #wholeDigits = 0;
  readonly #isTimeName: boolean;
  /** Some number is not whole, which 17850.0 is. */
  hasFractions = false;

  /** `fields` are its spellings: the source's own, and that of a CSV's header, which is logged in snake case. */
  constructor(readonly fields: [string, ...string[]]) {
    this.#isTimeName = isTimeName(this.field);
  }

  get field(): string {
    return this.fields[0];
  }

  get isNested(): boolean {
    return this.#sorts.has("nested");
  }

  /** The narrowest type that holds every value seen. */
  get type(): string {
    const name = snakeCase(this.field);
    const only = (...sorts: Sort[]): boolean => this.#sorts.isSubsetOf(new Set(sorts));
    if (this.values === 0) {
      if (isIdName(name)) return "id";
      return /_(time|at)$/.test(name) ? "time" : "text";
    }
    if (only("date")) return "date";
    if (only("date", "time")) return "time";
    if (only("flag")) return "flag";
    if (isIdName(name) && !this.hasFractions) return "id";
    if (!only("number", "numeral")) return "text";
    if (
      this.#sorts.has("numeral") ||
      this.#wholeDigits + this.#places > DIGITS_MAX ||
      this.#places > SCALE_MAX
    )
      return this.#places === 0 ? "id" : "text";
    return this.#places === 0 && !isMoneyName(name) ? "integer" : this.decimalType;
  }

  get decimalType(): string {
    return decimalOf(Math.min(SCALE_MAX, Math.max(2, this.#places)));
  }

  add(value: unknown, dialect: Dialect): void {
    if (value === null || value === "" || (typeof value === "string" && value.startsWith("0000-00"))) return;
    this.values++;
    this.#sorts.add(this.#sortOf(value, dialect));
  }

  #sortOf(value: unknown, dialect: Dialect): Sort {
    if (typeof value === "boolean" || value === "true" || value === "false") return "flag";
    if (typeof value === "object" && !isDigits(value)) return "nested";
    const text = isDigits(value) ? value.rawJSON : String(value).trim();
    const [, whole, fraction = "", exponent = 0] = NUMERAL.exec(text) ?? [];
    if (whole === undefined) return parseTime(text) ? (text.includes(":") ? "time" : "date") : "text";
    if (typeof value !== "string" && fraction === "" && this.#isTimeName) {
      if (whole.length === 13 || (dialect.countsWallClock && whole.length > 10)) return "time";
      if (dialect.countsWallClock && /(date|day)$/i.test(this.field)) return "date";
    }
    const digits = text.length > DIGITS_MAX ? fraction.replace(NOISE, "") : fraction;
    this.#places = Math.max(this.#places, digits.length - Number(exponent));
    this.hasFractions ||= this.#places > 0 && /[1-9]/.test(fraction);
    this.#wholeDigits = Math.max(this.#wholeDigits, whole.length + Number(exponent));
    return /^0\d/.test(whole) ? "numeral" : "number";
  }
}

export class Profile {
  rows = 0;
  /** Those from files, which a table with no key can take. */
  bareRows = 0;
  /** The key, if a message has stated it. */
  statedKey: readonly string[] | null = null;
  readonly #byField = new Map<string, FieldProfile>();

  get columns(): FieldProfile[] {
    return [...new Set(this.#byField.values())];
  }

  /** By this very name, or failing that by another spelling of it. */
  find(field: string): FieldProfile | undefined {
    const name = snakeCase(field);
    return this.#byField.get(field) ?? this.columns.find((column) => snakeCase(column.field) === name);
  }

  add(row: JsonObject, dialect: Dialect): void {
    this.rows++;
    for (const [field, value] of Object.entries(row))
      if (field === ROW_KEY_FIELD) this.bareRows++;
      else (this.#byField.get(field) ?? this.#learn(field, row))?.add(value, dialect);
  }

  #learn(field: string, row: JsonObject): FieldProfile | undefined {
    if (this.#byField.size >= FIELDS_MAX) return undefined;
    const twin = this.find(field);
    // Two fields of one row are two columns, however alike their names.
    const isSame = twin?.fields.every((other) => !Object.hasOwn(row, other));
    const column = twin && isSame ? twin : new FieldProfile([field]);
    if (column === twin) column.fields.push(field);
    this.#byField.set(field, column);
    return column;
  }
}
