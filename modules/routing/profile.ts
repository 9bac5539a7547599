// What the values of some rows say about their columns. It keeps no value.
import { parseTime } from "../calendar/mod.ts";
import { type Dialect, isDigits, type JsonObject } from "../ingestion/mod.ts";
import { ROW_KEY_FIELD } from "../model/mod.ts";
import { decimalOf, SCALE_MAX } from "./column-types.ts";
import { snakeCase } from "./names.ts";

const FIELDS_MAX = 1000;
/** All that a double holds. */
const DIGITS_MAX = 15;

const ID_NAME = /(^|_)(id|no|code|status|type|key|zip)$/;
const MONEY_NAME = /(^|_)(amount|price|total|fee|cost|balance|discount|tax)(_|$)/;
const TIME_NAME = /(^|_)(time|at|ts|timestamp|date|datetime|day|birthday)$/;
const NUMERAL = /^-?(\d+)(?:\.(\d+))?(?:e([+-]?\d{1,3}))?$/i;

type Sort = "number" | "numeral" | "flag" | "date" | "time" | "text" | "nested";

export class FieldProfile {
  /** The rows in which it has a value. */
  values = 0;
  readonly #sorts = new Set<Sort>();
  #places = 0;
  #wholeDigits = 0;

  /** `fields` are its spellings: the source's own, and that of a CSV's header, which is logged in snake case. */
  constructor(readonly fields: [string, ...string[]]) {}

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
      if (ID_NAME.test(name)) return "id";
      return /_(time|at)$/.test(name) ? "time" : "text";
    }
    if (only("date")) return "date";
    if (only("date", "time")) return "time";
    if (only("flag")) return "flag";
    if (ID_NAME.test(name) && this.#places === 0) return "id";
    if (!only("number", "numeral")) return "text";
    if (
      this.#sorts.has("numeral") ||
      this.#wholeDigits + this.#places > DIGITS_MAX ||
      this.#places > SCALE_MAX
    )
      return this.#places === 0 ? "id" : "text";
    return this.#places === 0 && !MONEY_NAME.test(name) ? "integer" : this.decimalType;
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
    if (typeof value !== "string" && fraction === "" && TIME_NAME.test(snakeCase(this.field))) {
      if (whole.length === 13 || (dialect.countsWallClock && whole.length > 10)) return "time";
      if (dialect.countsWallClock && /(date|day)$/i.test(this.field)) return "date";
    }
    this.#places = Math.max(this.#places, fraction.length - Number(exponent));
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
