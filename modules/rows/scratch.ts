// Collections that may outgrow memory. SQLite moves them to a temporary file, which not even a crash leaves behind.
import { DatabaseSync, type StatementSync } from "node:sqlite";

const PAGE_CHARS = 2 ** 20;
const PAGE_ENTRIES = 5000;

function openScratch(table: string): DatabaseSync {
  const sqlite = new DatabaseSync("");
  sqlite.exec(`PRAGMA journal_mode = OFF; CREATE TABLE ${table}; BEGIN`);
  return sqlite;
}

/** Lines of JSON in the order that they came. A short one stays in memory. */
export class Spool {
  length = 0;
  chars = 0;
  #page: string[] = [];
  #pageChars = 0;
  #stored: DatabaseSync | null = null;

  push(line: string): void {
    this.length++;
    this.chars += line.length;
    this.#pageChars += line.length;
    this.#page.push(line);
    if (this.#pageChars < PAGE_CHARS) return;
    this.#stored ??= openScratch("pages (lines TEXT)");
    this.#stored.prepare("INSERT INTO pages VALUES (?)").run(this.#page.join("\n"));
    this.#page = [];
    this.#pageChars = 0;
  }

  *pages(): Generator<string[]> {
    const read = this.#stored?.prepare("SELECT lines FROM pages WHERE rowid = ?");
    for (let number = 1, page = read?.get(number); page; page = read?.get(++number))
      yield String(page.lines).split("\n");
    if (this.#page.length > 0) yield this.#page;
  }

  [Symbol.dispose](): void {
    this.#stored?.close();
    this.#stored = null;
  }
}

/** Lines of JSON by key. Keys are stored as JSON too, since not every runtime reads back a text with a NUL. */
export class ScratchMap {
  readonly #sqlite = openScratch("entries (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID");
  readonly #add = this.#prepare("INSERT OR IGNORE INTO entries VALUES (?, ?)");
  readonly #get = this.#prepare("SELECT value FROM entries WHERE key = ?");
  readonly #delete = this.#prepare("DELETE FROM entries WHERE key = ?");
  readonly #page = this.#prepare(`SELECT * FROM entries WHERE key > ? ORDER BY key LIMIT ${PAGE_ENTRIES}`);
  size = 0;

  /** False if the key is there already. */
  add(key: string, value = ""): boolean {
    const added = Number(this.#add.run(JSON.stringify(key), value).changes);
    this.size += added;
    return added > 0;
  }

  get(key: string): string | undefined {
    return this.#get.get(JSON.stringify(key))?.value as string | undefined;
  }

  delete(key: string): void {
    this.size -= Number(this.#delete.run(JSON.stringify(key)).changes);
  }

  *pages(): Generator<[key: string, value: string][]> {
    for (let page = this.#page.all(""); page.length > 0; page = this.#page.all(String(page.at(-1)?.key)))
      yield page.map(({ key, value }) => [JSON.parse(String(key)), String(value)]);
  }

  [Symbol.dispose](): void {
    this.#sqlite.close();
  }

  #prepare(statement: string): StatementSync {
    return this.#sqlite.prepare(statement);
  }
}
