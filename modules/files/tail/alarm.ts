import { type FSWatcher, watch } from "node:fs";
import { join } from "node:path";

/** Wakes a sleeper when something happens in some folders. Network file systems never ring it, so sleeps have a limit. */
export class Alarm {
  readonly #watchers = new Map<string, FSWatcher>();
  #ringing = Promise.withResolvers<void>();

  /** `matters` is told each path at which something happened, and whether a name came or went there. */
  constructor(private readonly matters: (path: string, isRename: boolean) => boolean) {}

  watch(folders: ReadonlySet<string>): void {
    for (const folder of this.#watchers.keys()) if (!folders.has(folder)) this.#unwatch(folder);
    for (const folder of folders.difference(this.#watchers)) {
      try {
        const watcher = watch(folder, (event, name) => {
          if (this.matters(join(folder, name ?? ""), event === "rename")) this.ring();
        });
        this.#watchers.set(
          folder,
          watcher.on("error", () => this.#unwatch(folder)),
        );
      } catch {
        // The folder is missing, or the system is out of watches. Scans still cover it.
      }
    }
  }

  ring(): void {
    this.#ringing.resolve();
  }

  /** Returns at once if it has rung since the last sleep. */
  async sleep(limitMs: number): Promise<void> {
    const timer = setTimeout(() => this.ring(), limitMs);
    await this.#ringing.promise;
    clearTimeout(timer);
    this.#ringing = Promise.withResolvers();
  }

  #unwatch(folder: string): void {
    this.#watchers.get(folder)?.close();
    this.#watchers.delete(folder);
  }
}
