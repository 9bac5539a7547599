import type { Value } from "../../model/mod.ts";
import type { Change } from "../../rows/mod.ts";
import type { TableChanges } from "../sink.ts";
import { DuckDbDialect } from "./dialect.ts";
import { LABELS } from "./layout.ts";
import type { Statement } from "./protocol.ts";

const CACHED_CHARS_MAX = 8_000_000;
/** What a cached label costs beside its text. */
const ENTRY_CHARS = 32;
/** Those that one long export remembers. */
const SPELLED_MAX = 100_000;

type Select = (statement: Statement) => Promise<unknown[][]>;

/** The code of each label. Usually all are in memory; past the bound, each batch asks for those that it lacks. */
export class Labels {
  readonly #codes = new Map<string, number>();
  readonly #texts = new Map<number, string>();
  #chars = 0;
  #allCached = true;
  #count = 0;
  readonly #unsaved: Change[] = [];

  private constructor(
    private readonly select: Select,
    private readonly charsMax: number,
  ) {}

  static async open(select: Select, charsMax = CACHED_CHARS_MAX): Promise<Labels> {
    const labels = new Labels(select, charsMax);
    const counted = statementOf(`count(*), sum(length(text) + ${ENTRY_CHARS})`);
    const [[count, chars] = []] = await select(counted);
    labels.#count = Number(count);
    labels.#allCached = Number(chars) <= charsMax;
    if (labels.#allCached) await labels.#load();
    return labels;
  }

  /** If not, `load` must precede `codeOf` for each batch. */
  get allCached(): boolean {
    return this.#allCached && this.#chars <= this.charsMax;
  }

  /** Every earlier batch must be written. */
  async load(tables: readonly TableChanges[]): Promise<void> {
    if (this.#chars > this.charsMax) {
      this.#codes.clear();
      this.#texts.clear();
      this.#chars = 0;
      this.#allCached = false;
    }
    const missing = new Set<string>();
    for (const { table, changes } of tables) {
      for (const [column, { repeats }] of Object.entries(table.columns)) {
        for (const { before, after } of repeats ? changes : []) {
          const text = (after ?? before)?.[column];
          if (typeof text === "string" && !this.#codes.has(text)) missing.add(text);
        }
      }
    }
    if (missing.size > 0) await this.#load([...missing]);
  }

  readonly codeOf = (text: string): number => {
    const code = this.#codes.get(text);
    if (code !== undefined) return code;
    this.#unsaved.push({ before: null, after: { code: text, text } });
    this.#remember(text, this.#count);
    return this.#count++;
  };

  /** The new labels, to write with the batch that first uses them. */
  takeNew(): TableChanges {
    return { table: LABELS, changes: this.#unsaved.splice(0) };
  }

  /**
   * Turns the codes at these places of a result's rows into texts, a page at a time. Texts cost several times what
   * codes do to fetch from DuckDB, so only those that are not in memory are fetched, once.
   */
  speller(places: readonly number[]): (rows: unknown[][]) => Promise<unknown[][]> {
    const texts = new Map<unknown, unknown>();
    return async (rows) => {
      if (texts.size > SPELLED_MAX) texts.clear();
      const missing = new Set<number>();
      const seek = (code: number): unknown =>
        this.#texts.has(code) ? texts.set(code, this.#texts.get(code)) : missing.add(code);
      for (const at of places)
        for (const row of rows) if (row[at] !== null && !texts.has(row[at])) seek(row[at] as number);
      if (missing.size > 0)
        for (const [code, text] of await this.select(statementOf("code, text", [...missing], "code")))
          texts.set(code, text);
      for (const at of places) for (const row of rows) row[at] = texts.get(row[at]) ?? null;
      return rows;
    };
  }

  async #load(texts?: readonly string[]): Promise<void> {
    const found = await this.select(statementOf("text, code", texts));
    for (const [text, code] of found) this.#remember(String(text), Number(code));
  }

  #remember(text: string, code: number): void {
    this.#codes.set(text, code);
    this.#texts.set(code, text);
    this.#chars += text.length + ENTRY_CHARS;
  }
}

/** Selects from the labels that have these values in a column, or from all. */
function statementOf(selected: string, values?: readonly Value[], column = "text"): Statement {
  const dialect = new DuckDbDialect();
  const condition = values ? dialect.isAmong(column, values) : "true";
  return dialect.statement(`SELECT ${selected} FROM ${dialect.relation(LABELS)} WHERE ${condition}`);
}
