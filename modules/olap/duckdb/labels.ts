import type { DuckDBConnection } from "@duckdb/node-api";
import type { TableChanges } from "../sink.ts";
import { DuckDbDialect } from "./dialect.ts";
import { LABELS } from "./layout.ts";

const CACHED_CHARS_MAX = 8_000_000;
/** What a cached label costs beside its text. */
const ENTRY_CHARS = 32;

/** The code of each label. Usually all are in memory; past the bound, each batch asks for those that it lacks. */
export class Labels {
  readonly #codes = new Map<string, number>();
  #chars = 0;
  #allCached = true;
  #count = 0;
  #unsaved: string[] = [];

  private constructor(
    private readonly connection: DuckDBConnection,
    private readonly charsMax: number,
  ) {}

  static async open(connection: DuckDBConnection, charsMax = CACHED_CHARS_MAX): Promise<Labels> {
    const labels = new Labels(connection, charsMax);
    const sizes = await connection.runAndReadAll(
      `SELECT count(*), sum(length(text) + ${ENTRY_CHARS}) FROM ${LABELS}`,
    );
    const [count, chars] = sizes.getRows()[0] ?? [];
    labels.#count = Number(count);
    labels.#allCached = Number(chars) <= charsMax;
    if (labels.#allCached) await labels.#load(new DuckDbDialect(), "true");
    return labels;
  }

  /** Must precede `codeOf` for each batch. */
  async prepareFor(tables: readonly TableChanges[]): Promise<void> {
    if (this.#chars > this.charsMax) {
      this.#codes.clear();
      this.#chars = 0;
      this.#allCached = false;
    }
    if (this.#allCached) return;
    const missing = new Set<string>();
    for (const { table, changes } of tables) {
      for (const [column, { kind }] of Object.entries(table.columns)) {
        for (const { before, after } of kind === "label" ? changes : []) {
          const text = (after ?? before)?.[column];
          if (typeof text === "string" && !this.#codes.has(text)) missing.add(text);
        }
      }
    }
    const dialect = new DuckDbDialect();
    if (missing.size > 0) await this.#load(dialect, dialect.isAmong("text", [...missing]));
  }

  codeOf(text: string): number {
    const code = this.#codes.get(text);
    if (code !== undefined) return code;
    this.#unsaved.push(text);
    this.#remember(text, this.#count);
    return this.#count++;
  }

  /** Writes the new labels, in the batch's own transaction. */
  async save(): Promise<void> {
    if (this.#unsaved.length === 0) return;
    const appender = await this.connection.createAppender(LABELS);
    let code = this.#count - this.#unsaved.length;
    for (const text of this.#unsaved) {
      appender.appendInteger(code++);
      appender.appendVarchar(text);
      appender.endRow();
    }
    appender.closeSync();
    this.#unsaved = [];
  }

  async #load({ values, types }: DuckDbDialect, condition: string): Promise<void> {
    const found = await this.connection.runAndReadAll(
      `SELECT text, code FROM ${LABELS} WHERE ${condition}`,
      values,
      types,
    );
    for (const [text, code] of found.getRows()) this.#remember(String(text), Number(code));
  }

  #remember(text: string, code: number): void {
    this.#codes.set(text, code);
    this.#chars += text.length + ENTRY_CHARS;
  }
}
