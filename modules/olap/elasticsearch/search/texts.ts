import type { Value } from "../../../model/mod.ts";
import { LIVE } from "../fields.ts";
import { isLong, shortened, WHOLE_TEXTS } from "../long-texts.ts";
import { bucketPages, valuesOf } from "./buckets.ts";
import { LONG_CHARS_HELD_MAX, ROWS_HELD_MAX, tooLarge } from "./limits.ts";
import { allOf, type Query } from "./logic.ts";
import { memberOf, type View } from "./view.ts";

const TEXTS_PER_SEARCH = 100;

/** Finds the whole texts behind shortened ones, for one query. */
export class Texts {
  readonly #wholes = new Map<string, string>();
  readonly #listed = new Map<string, string[]>();
  #chars = 0;

  constructor(private readonly view: View) {}

  /** A stored value, or its whole text once `fetch` has been given it. */
  whole<T extends Value>(stored: T): T | string {
    return isLong(stored) ? (this.#wholes.get(stored) as string) : stored;
  }

  async fetch(column: string, stored: readonly unknown[]): Promise<void> {
    const unknown = [...new Set(stored.filter(isLong))].filter((text) => !this.#wholes.has(text));
    while (unknown.length > 0) {
      const { hits } = await this.view.search({
        query: { terms: { [column]: unknown.splice(0, TEXTS_PER_SEARCH) } },
        collapse: { field: column },
        size: TEXTS_PER_SEARCH,
        _source: [`${WHOLE_TEXTS}.${column}`],
      });
      for (const { _source } of hits) {
        const whole = memberOf(_source?.[WHOLE_TEXTS], column) as string;
        this.#wholes.set(shortened(whole), whole);
        this.#chars += whole.length;
      }
      if (this.#chars > LONG_CHARS_HELD_MAX) tooLarge("too many long texts");
    }
  }

  /** The different texts of a column in these rows. */
  async list(column: string, rows: Query): Promise<string[]> {
    const key = JSON.stringify([column, rows]);
    const known = this.#listed.get(key);
    if (known) return known;
    const texts: string[] = [];
    for await (const page of bucketPages(this.view, allOf(LIVE, rows), [valuesOf(column)])) {
      const stored = page.map(({ key }) => key[0] as string);
      await this.fetch(column, stored);
      for (const text of stored) texts.push(this.whole(text));
      if (texts.length > ROWS_HELD_MAX) tooLarge(`more than ${ROWS_HELD_MAX} texts`);
    }
    this.#listed.set(key, texts);
    return texts;
  }
}
