import { ClassicLevel } from "classic-level";
import type { StateStore, StateWrite } from "./store.ts";

const MIB = 2 ** 20;
const PAGE_KEYS = 5000;

/** The methods that abstract-level documents for adapters. Its wrappers around them cost more than the write itself. */
interface NativeBatch {
  _put(key: string, value: Uint8Array): void;
  _del(key: string): void;
  _write(options: { sync: boolean }): Promise<void>;
  close(): Promise<void>;
}

/** State on local disk in LevelDB, which reads, writes and compacts off the event loop. */
export class LevelStore implements StateStore {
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

  async commit(writes: readonly StateWrite[]): Promise<void> {
    const batch = this.level.batch() as unknown as NativeBatch;
    for (const { space, keys, values } of writes) {
      keys.forEach((key, index) => {
        const value = values[index];
        if (value) batch._put(`${space}\0${key}`, value);
        else batch._del(`${space}\0${key}`);
      });
    }
    await batch._write({ sync: true }).finally(() => batch.close());
  }

  /** LevelDB loses nothing while it is open. */
  async claim(): Promise<void> {}

  clear(): Promise<void> {
    return this.level.clear();
  }

  /** An iterator reads the store as it was when it began. */
  async copyTo(path: string): Promise<void> {
    await using entries = this.level.iterator({ highWaterMarkBytes: MIB });
    await using copy = (await LevelStore.open(path)).level;
    for (let page = await entries.nextv(PAGE_KEYS); page.length > 0; page = await entries.nextv(PAGE_KEYS)) {
      const batch = copy.batch() as unknown as NativeBatch;
      for (const [key, value] of page) batch._put(key, value);
      await batch._write({ sync: false }).finally(() => batch.close());
    }
  }

  close(): Promise<void> {
    return this.level.close();
  }
}
