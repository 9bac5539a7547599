import type { Zone } from "../calendar/mod.ts";
import type { ChangeMessage, Dialect, JsonObject, Operation, RowImages } from "../ingestion/mod.ts";
import { BadRecord, isObject } from "../ingestion/mod.ts";
import { type Columns, pathsOf, type Row, type SourceTableSpec } from "../model/mod.ts";
import { generate, hashText, type KeyOf, keyOf, objectSource } from "../rows/mod.ts";
import { fieldSources, type Locate } from "./fields.ts";
import type { Image, KeyedStep, Step } from "./step.ts";

type ReadImage = (raw: JsonObject, dialect: Dialect, absent: null | undefined) => Image;
type Add = (operation: Operation, image: Image, old?: Image | null, movedFrom?: string | null) => void;

/** Reads the rows of one source table's messages as steps of single keys. */
export class StepReader {
  readonly #names: readonly string[];
  readonly #readImage: ReadImage;
  readonly #readKey: ReadImage;
  readonly #keyOf: KeyOf;
  readonly #fillFromOld: (image: Image, old: Image) => void;
  readonly #lacksEventTime: (image: Image) => boolean;

  constructor(
    readonly table: SourceTableSpec,
    zone: Zone,
  ) {
    const keyColumns = Object.entries(table.columns).filter(([name]) => table.key.includes(name));
    this.#names = Object.keys(table.columns);
    this.#readImage = imageReader(table.columns, zone);
    this.#readKey = imageReader(Object.fromEntries(keyColumns), zone);
    this.#keyOf = keyOf(table.key);
    // A tool that leaves out nulls shows a column that became one only by its old value.
    const fills = this.#names.map(
      (name) =>
        `if (image.${name} === undefined && old.${name} !== undefined)
          image.${name} = ${table.key.includes(name) ? `old.${name}` : "null"};`,
    );
    this.#fillFromOld = generate(`(image, old) => { ${fills.join("\n")} }`);
    const nulls = table.eventTime.map((name) => `image.${name} === null`);
    this.#lacksEventTime = generate(`(image) => ${nulls.join(" && ") || "false"}`);
  }

  /** Adds the steps of one changed row. A change of key is a delete and an insert. */
  read(message: ChangeMessage, images: RowImages, receivedMs: number, steps: KeyedStep[]): void {
    const { operation, dialect } = message;
    const { row } = images;
    if (!isObject(row)) throw new BadRecord("the row must be an object");
    const add: Add = (operation, image, old = null, movedFrom = null) => {
      const step = stepOf(message, images, receivedMs, operation, image, old);
      steps.push({ key: this.#requireKey(image), step, movedFrom });
    };

    if (operation === "delete") {
      add(operation, this.#tolerantly(row, dialect) ?? this.#readKey(row, dialect, undefined));
    } else if (operation === "update" && isObject(images.old)) {
      this.#readUpdate(row, images.old, dialect, add);
    } else {
      const image = this.#readImage(row, dialect, operation === "update" ? undefined : null);
      this.#requireEventTime(image);
      add(operation, image);
    }
  }

  #readUpdate(row: JsonObject, earlier: JsonObject, dialect: Dialect, add: Add): void {
    const image = this.#readImage(row, dialect, undefined);
    const readableOld = this.#tolerantly(earlier, dialect);
    const old = readableOld ?? this.#readKey(earlier, dialect, undefined);
    this.#fillFromOld(image, old);
    this.#requireEventTime(image);
    if (this.table.key.every((name) => (old[name] ?? image[name]) === image[name])) {
      add("update", image, readableOld);
      return;
    }

    this.#requireKey(image);
    const before = this.#imageOf((name) => (old[name] === undefined ? image[name] : old[name]));
    add("delete", before);
    if (this.#isMinimal(image, old)) add("insert", image, null, this.#requireKey(before));
    else
      add(
        "insert",
        this.#imageOf((name) => image[name] ?? null),
      );
  }

  /** A whole image has its event time, or failing that some column that did not change. */
  #isMinimal(image: Image, old: Image): boolean {
    const { eventTime } = this.table;
    if (eventTime.length > 0) return eventTime.every((name) => image[name] === undefined);
    return this.#names.every((name) => image[name] === undefined || old[name] !== undefined);
  }

  #imageOf(valueIn: (column: string) => Image[string]): Image {
    return Object.fromEntries(this.#names.map((name) => [name, valueIn(name)]));
  }

  /** Names a row in an error, by its key if that much can be read. */
  describe({ row }: RowImages, dialect: Dialect): string {
    const key = isObject(row) && !this.table.keyless ? this.#tolerantly(row, dialect, this.#readKey) : null;
    return [this.table.name, ...Object.values(key ?? {})].join(" ").trim();
  }

  /** A bad value that a change replaces or deletes must not hold that change back. */
  #tolerantly(raw: JsonObject, dialect: Dialect, read = this.#readImage): Image | null {
    try {
      return read(raw, dialect, undefined);
    } catch (error) {
      if (error instanceof BadRecord) return null;
      throw error;
    }
  }

  #requireKey(image: Image): string {
    const key = this.#keyOf(image as Row);
    if (key !== null) return key;
    if (this.table.keyless) {
      throw new BadRecord(
        "the table has no key, so it takes rows only from a file or as a snapshot: send them so, or declare a key",
      );
    }
    const missing = this.table.key.filter((name) => (image[name] ?? null) === null);
    throw new BadRecord(`its key, ${this.#fields(missing)}, is missing`);
  }

  #requireEventTime(image: Image): void {
    if (!this.#lacksEventTime(image)) return;
    throw new BadRecord(
      `${this.#fields(this.table.eventTime)} must be a real time, but is missing or a zero date`,
    );
  }

  #fields(names: readonly string[]): string {
    return names.flatMap((name) => pathsOf(name, this.table.columns[name])).join(" or ");
  }
}

/** `ship.city` is a field of that name, or else the `city` of the object `ship`. */
const locate: Locate = (name) => {
  const own = `raw[${JSON.stringify(name)}]`;
  return {
    name,
    source: name.includes(".")
      ? `(${JSON.stringify(name)} in raw ? ${own} : nested(raw, ${JSON.stringify(name.split("."))}))`
      : own,
  };
};

function nested(row: JsonObject, steps: readonly string[]): unknown {
  return steps.reduce<unknown>(
    (value, step) => (isObject(value) ? value[step] : value === undefined ? value : null),
    row,
  );
}

function imageReader(columns: Columns, zone: Zone): ReadImage {
  const scope = { nested };
  const fields = fieldSources(columns, locate, zone, scope);
  const image = objectSource(Object.keys(fields), (name) => `${fields[name]}`);
  return generate(`(raw, dialect, absent, value) => ${image}`, scope);
}

function stepOf(
  message: ChangeMessage,
  images: RowImages,
  receivedMs: number,
  operation: Operation,
  image: Image,
  old: Image | null,
): Step {
  const timeMs = message.timeMs ?? receivedMs;
  const anonymous = !message.identified && operation !== "snapshot";
  return {
    operation,
    timeMs,
    image,
    old,
    position: message.position ?? null,
    xid: message.xid ?? null,
    xoffset: message.xoffset ?? null,
    leaves: anonymous ? (operation === "insert" ? 0n : wholeRowHash(images.row, images.old)) : null,
    enters: anonymous ? (operation === "delete" ? 0n : wholeRowHash(images.row, null)) : null,
    sentMs: message.bootstrap ? timeMs : null,
    untimed: message.timeMs === null,
  };
}

function wholeRowHash(row: unknown, earlierValues: unknown): bigint {
  return hashText(JSON.stringify(earlierValues ? { ...(row as JsonObject), ...earlierValues } : row));
}
