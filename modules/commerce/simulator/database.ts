import { type Clock, SECOND_MS } from "./clock.ts";
import { COLUMNS, type Column, DIMENSION_TABLES, type Table, type Value, type Values } from "./schema.ts";

type Cells = Record<string, Value>;

export interface Row<T extends Table> {
  readonly table: T;
  readonly id: number;
  readonly values: Values<T>;
}

/** These tables have 19-digit ids, whose neighbours collapse into one if they are read as doubles. */
const LONG_ID_TABLES: readonly Table[] = ["comment_info", "favor_info"];
const LONG_ID_BASE: bigint = 1_700_000_000_000_000_000n;

/** The shop's MySQL as Maxwell reports it. After the bootstrap it keeps no rows: their owners do. */
export class Database {
  readonly #clock: Clock;
  readonly #firstId: number;
  readonly #lastIds = new Map<Table, number>();
  readonly #preloaded = new Map<string, Cells[]>(DIMENSION_TABLES.map((table) => [table, []]));
  #uncommitted: { table: Table; type: string; body: string }[] = [];
  #lastXid = 0;

  constructor(clock: Clock, firstId: number) {
    this.#clock = clock;
    this.#firstId = firstId;
  }

  /** Adds a dimension row that was there before the stream began. */
  preload<T extends Table>(table: T, values: Values<T>): Row<T> {
    const row = this.#create(table, values, 1);
    this.#preloaded.get(table)?.push(row.values);
    return row;
  }

  /** Fills in `id` and `create_time`, as column defaults would. */
  insert<T extends Table>(table: T, values: Values<T>): Row<T> {
    const row = this.#create(table, values, this.#firstId);
    this.#uncommitted.push({ table, type: "insert", body: this.#data(table, row.values) });
    return row;
  }

  update<T extends Table>({ table, values }: Row<T>, changes: Values<T>): void {
    const [cells, next]: [Cells, Cells] = [values, changes];
    const changed = columnsOf(table).filter(({ name }) => name in next && next[name] !== cells[name]);
    if (changed.length === 0) return;
    const old = this.#json(changed, cells);
    Object.assign(cells, next);
    this.#uncommitted.push({ table, type: "update", body: `${this.#data(table, cells)},"old":${old}` });
  }

  delete<T extends Table>({ table, values }: Row<T>): void {
    this.#uncommitted.push({ table, type: "delete", body: this.#data(table, values) });
  }

  /** Ends the transaction and gives its lines. Maxwell marks the last with `commit` in place of an offset. */
  commit(): string[] {
    const changes = this.#uncommitted;
    if (changes.length === 0) return [];
    this.#uncommitted = [];
    const xid = ++this.#lastXid;
    return changes.map(({ table, type, body }, offset) => {
      const position = offset === changes.length - 1 ? `"commit":true` : `"xoffset":${offset}`;
      return this.#line(table, type, `"xid":${xid},${position},${body}`);
    });
  }

  *bootstrap(): Generator<string> {
    for (const [table, rows] of this.#preloaded) {
      yield this.#line(table, "bootstrap-start", `"data":{}`);
      for (const cells of rows) yield this.#line(table, "bootstrap-insert", this.#data(table, cells));
      yield this.#line(table, "bootstrap-complete", `"data":{}`);
    }
    this.#preloaded.clear();
  }

  #create<T extends Table>(table: T, values: Values<T>, idMin: number): Row<T> {
    const id = Math.max(idMin, (this.#lastIds.get(table) ?? 0) + 1);
    this.#lastIds.set(table, id);
    const cells: Cells = values;
    cells.id ??= LONG_ID_TABLES.includes(table) ? LONG_ID_BASE + BigInt(id) : id;
    cells.create_time ??= this.#clock.nowMs;
    return { table, id, values };
  }

  #line(table: string, type: string, rest: string): string {
    const seconds = Math.floor(this.#clock.nowMs / SECOND_MS);
    return `{"database":"gmall","table":"${table}","type":"${type}","ts":${seconds},${rest}}`;
  }

  #data(table: string, cells: Cells): string {
    return `"data":${this.#json(columnsOf(table), cells)}`;
  }

  /** `JSON.stringify` can write neither `12.50` nor a bare 19-digit number. */
  #json(columns: readonly Column[], cells: Cells): string {
    let members = "";
    for (const { name, mark, label } of columns) {
      members += (members && ",") + label + this.#literal(cells[name], mark);
    }
    return `{${members}}`;
  }

  #literal(value: Value, mark: string): string {
    if (typeof value === "string") return JSON.stringify(value);
    if (typeof value === "number" && mark === "$") return (value / 100).toFixed(2);
    if (typeof value === "number" && mark === "@") return `"${this.#clock.datetime(value)}"`;
    return String(value ?? null);
  }
}

function columnsOf(table: string): readonly Column[] {
  return COLUMNS.get(table) ?? [];
}
