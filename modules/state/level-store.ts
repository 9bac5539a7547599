import { ClassicLevel } from "classic-level";
import type { StateStore, StateWrite } from "./store.ts";

const MIB = 2 ** 20;
const PAGE_KEYS = 5000;

/** The methods that abstract-level documents for adapters. Its wrappers around them cost more than the write itself. */
interface NativeBatch {
  _put(key: string, value: Uint8Array): void;
  _del(key: string): void;
  _write(options: { sync: boolean }): Promise<void>;
  _clear(): void;
}

/** State on local disk in LevelDB, which reads, writes and compacts off the event loop. */
export class LevelStore implements StateStore {
  /** A batch's memory is freed only by a full collection of garbage, which cannot see its size, so each is used again. */
  readonly #spareBatches: NativeBatch[] = [];

  private constructor(private readonly level: ClassicLevel<string, Uint8Array>) {}

  static async open(directory: string): Promise<LevelStore> {
    const level = new ClassicLevel<string, Uint8Array>(directory, {
      valueEncoding: "view",
      writeBufferSize: 32 * MIB,
      maxFileSize: 8 * MIB,
      // LevelDB maps each open file, so this bounds its share of resident memory.
      maxOpenFiles: 80,
    });
    await level.open();
    return new LevelStore(level);
  }

  read(space: string, keys: readonly string[]): Promise<(Uint8Array | undefined)[]> {
    return this.level.getMany(keys.map((key) => `${space}\0${key}`));
  }

  async *keys(space: string): AsyncGenerator<string[]> {
    await using keys = this.level.keys({ gte: `${space}\0`, lt: `${space}\x01`, highWaterMarkBytes: MIB });
    for (let page = await keys.nextv(PAGE_KEYS); page.length > 0; page = await keys.nextv(PAGE_KEYS))
      yield page.map((key) => key.slice(space.length + 1));
  }

  commit(writes: readonly StateWrite[]): Promise<void> {
    return this.#write({ sync: true }, (batch) => {
      for (const { space, keys, values } of writes) {
        keys.forEach((key, index) => {
          const value = values[index];
          if (value) batch._put(`${space}\0${key}`, value);
          else batch._del(`${space}\0${key}`);
        });
      }
    });
  }

  /** LevelDB loses nothing while it is open. */
  async claim(): Promise<void> {}

  clear(): Promise<void> {
    return this.level.clear();
  }

  /** An iterator reads the store as it was when it began. */
  async copyTo(path: string): Promise<void> {
    await using entries = this.level.iterator({ highWaterMarkBytes: MIB });
    const copy = await LevelStore.open(path);
    await using _ = copy.level;
    for (let page = await entries.nextv(PAGE_KEYS); page.length > 0; page = await entries.nextv(PAGE_KEYS)) {
      await copy.#write({ sync: false }, (batch) => {
        for (const [key, value] of page) batch._put(key, value);
      });
    }
  }

  close(): Promise<void> {
    return this.level.close();
  }

  async #write(options: { sync: boolean }, fill: (batch: NativeBatch) => void): Promise<void> {
    // The adapter's own methods do not check this, and would reach freed memory.
    if (this.level.status !== "open") throw new Error("The state store is closed");
    const batch = this.#spareBatches.pop() ?? (this.level.batch() as unknown as NativeBatch);
    fill(batch);
    await batch._write(options);
    batch._clear();
    this.#spareBatches.push(batch);
  }
}
