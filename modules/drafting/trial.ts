// Reads a table's rows as a warehouse with some drafted columns would, to see what it would reject or confuse.
import { Zone } from "../calendar/mod.ts";
import { isUnsettled, layoutOf } from "../ingestion/mod.ts";
import { changeSource, ROW_KEY_FIELD, type SourceTableSpec } from "../model/mod.ts";
import { ModelRows } from "../mysql/mod.ts";
import { columnOf } from "../routing/mod.ts";
import { hashText } from "../rows/mod.ts";
import { DraftError, type Origin, type OriginRow } from "./origins/origin.ts";
import type { Survey } from "./survey.ts";

export interface TrialColumn {
  readonly name: string;
  readonly from: string;
  readonly type: string;
}

export interface Misfit {
  /** What is wrong with the first value. */
  readonly reason: string;
  count: number;
  /** Some value is a number with more places than the type has. */
  lacksPlaces: boolean;
}

export class Trial {
  readonly #zone: Zone;

  constructor(
    private readonly origin: Origin,
    private readonly broken: Survey["broken"],
    private readonly secrets: readonly string[],
    timezone: string,
  ) {
    this.#zone = new Zone(timezone);
  }

  /** The columns that cannot hold all their values. Counting stops once one has more strays than `straysMax`. */
  async misfits<C extends TrialColumn>(
    columns: readonly C[],
    straysMax: (column: C) => number,
  ): Promise<Map<C, Misfit>> {
    const misfits = new Map<C, Misfit>();
    const readers = new Map(columns.map((column) => [column, this.#reader([column])]));
    let fitting = this.#reader(columns);
    for await (const rows of this.#rows(columns)) {
      for (const { row, problem, place } of rows) {
        if (problem && isUnsettled(problem))
          throw new DraftError(`Cannot read ${this.origin.table}, ${place}: ${problem}`);
        const keyed = { ...row, [ROW_KEY_FIELD]: 1 };
        if (typeof fitting.read(keyed) !== "string") continue;
        for (const [column, reader] of readers) {
          const read = reader.read(keyed);
          if (typeof read !== "string") continue;
          // Of a cell that it refused, the file's reader knows more.
          const reason = `${problem?.startsWith(`${column.from} is `) ? problem : read} (${place})`;
          const misfit = misfits.getOrInsert(column, { reason, count: 0, lacksPlaces: false });
          misfit.lacksPlaces ||= /^"?-?\d+\.\d+"?$/.test(JSON.stringify(row?.[column.from]));
          if (++misfit.count <= straysMax(column)) continue;
          readers.delete(column);
          fitting = this.#reader([...readers.keys()]);
        }
      }
    }
    return misfits;
  }

  /** Whether every row has a value of its own in these. It keeps eight bytes for each row. */
  async isKey(key: readonly TrialColumn[], columns: readonly TrialColumn[]): Promise<boolean> {
    const reader = this.#reader(key, key);
    let hashes = new BigUint64Array(1024);
    let count = 0;
    const allDiffer = (): boolean =>
      hashes
        .subarray(0, count)
        .sort()
        .every((hash, at) => hash !== hashes[at - 1]);
    for await (const rows of this.#rows(columns)) {
      for (const { row } of rows) {
        const read = reader.read(row ?? {});
        if (typeof read === "string") return false;
        hashes[count++] = hashText(read.key);
        if (count < hashes.length) continue;
        if (!allDiffer()) return false;
        hashes = new BigUint64Array(hashes.buffer.transfer(2 * hashes.byteLength));
      }
    }
    return allDiffer();
  }

  async *#rows(columns: readonly TrialColumn[]): AsyncGenerator<OriginRow[]> {
    for await (const rows of this.origin.rows(layoutOf(this.#spec(columns, []))))
      yield rows.filter(({ place }) => !this.broken.has(place));
  }

  #reader(columns: readonly TrialColumn[], key: readonly TrialColumn[] = []): ModelRows {
    return new ModelRows(this.#spec(columns, key), this.#zone);
  }

  #spec(columns: readonly TrialColumn[], key: readonly TrialColumn[]): SourceTableSpec {
    return changeSource("trial", { secrets: this.secrets }).table(this.origin.table, {
      key: key.map(({ name }) => name),
      columns: Object.fromEntries(columns.map(({ name, type, from }) => [name, columnOf(type).at(from)])),
    }).spec;
  }
}
