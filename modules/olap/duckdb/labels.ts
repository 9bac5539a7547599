import type { Change } from "../../rows/mod.ts";
import type { TableChanges } from "../sink.ts";
import { DuckDbDialect } from "./dialect.ts";
import { LABELS, qualified } from "./layout.ts";
import type { Statement } from "./protocol.ts";

const CACHED_CHARS_MAX = 8_000_000;
/** What a cached label costs beside its text. */
const ENTRY_CHARS = 32;

type Select = (statement: Statement) => Promise<unknown[][]>;

/** The code of each label. Usually all are in memory; past the bound, each batch asks for those that it lacks. */
export class Labels {
  readonly #codes = new Map<string, number>();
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
    const sql = `SELECT count(*), sum(length(text) + ${ENTRY_CHARS}) FROM ${qualified(LABELS.name)}`;
    const [[count, chars] = []] = await select({ sql, parameters: [] });
    labels.#count = Number(count);
    labels.#allCached = Number(chars) <= charsMax;
    if (labels.#allCached) await labels.#load("true", []);
    return labels;
  }

  /** If not, `load` must precede `codeOf` for each batch. */
  get allCached(): boolean {
    return this.#allCached && this.#chars <= this.charsMax;
  }

  /** Every earlier batch must be committed. */
  async load(tables: readonly TableChanges[]): Promise<void> {
    if (this.#chars > this.charsMax) {
      this.#codes.clear();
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
    const dialect = new DuckDbDialect();
    if (missing.size > 0) await this.#load(dialect.isAmong("text", [...missing]), dialect.parameters);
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

  async #load(condition: string, parameters: Statement["parameters"]): Promise<void> {
    const found = await this.select({
      sql: `SELECT text, code FROM ${qualified(LABELS.name)} WHERE ${condition}`,
      parameters,
    });
    for (const [text, code] of found) this.#remember(String(text), Number(code));
  }

  #remember(text: string, code: number): void {
    this.#codes.set(text, code);
    this.#chars += text.length + ENTRY_CHARS;
  }
}
