import { dirname } from "node:path";
import type { Followed } from "./followed.ts";
import { list, listFolders, type Sighting, sight } from "./listing.ts";
import type { Positions } from "./positions.ts";
import type { Problems } from "./problems.ts";

/** A rotated file that is younger may still be being copied or compressed. */
const COPY_PAUSE_MS = 1000;

/** The files to follow for one pattern: those that match, and what rotation has made of them. */
export class FileSet {
  readonly #byInode = new Map<string, Followed>();
  /** Where a file has gone missing, and may be found under any name. */
  readonly #foldersToSearch = new Set<string>();

  /** @param sinceMs When the pattern was first followed. What had been rotated away by then is left alone. */
  constructor(
    private readonly pattern: string,
    private readonly sinceMs: number,
    private readonly positions: Positions,
    private readonly problems: Problems,
  ) {}

  /** The oldest first. */
  get files(): Followed[] {
    return [...this.#byInode.values()].sort((a, b) => a.seen.modifiedMs - b.seen.modifiedMs);
  }

  async load(): Promise<void> {
    for (const path of await this.positions.load()) this.#foldersToSearch.add(dirname(path));
  }

  async drop(file: Followed): Promise<void> {
    await this.positions.release(file);
    this.#byInode.delete(file.seen.inode);
    if (file.bookmark.offset > 0) this.#foldersToSearch.add(dirname(file.seen.path));
  }

  async scan(): Promise<void> {
    const paths = new Set<string>();
    const listed = await list(this.pattern, (path, problem) => {
      paths.add(path);
      this.problems.report(path, problem);
    });
    for (const file of this.files) await this.#find(file, listed);
    for (const seen of listed.values()) {
      if (this.#byInode.has(seen.inode)) continue;
      if (seen.isRotated && seen.modifiedMs < this.sinceMs && !this.positions.knows(seen)) continue;
      await this.problems.attempt(seen, () => this.#adopt(seen));
    }

    const others = await listFolders(this.#foldersToSearch);
    this.#foldersToSearch.clear();
    for (const seen of others.values()) {
      const known = this.#byInode.get(seen.inode);
      if (known?.isLost) [known.seen, known.isLost] = [seen, false];
      if (known || listed.has(seen.inode)) continue;
      // These are other people's files, so one that cannot be read is no news.
      const resumed = await this.positions.resume(seen, []).catch(() => null);
      if (resumed) this.#byInode.set(seen.inode, resumed);
    }
    for (const { path } of [...listed.values(), ...this.files.map(({ seen }) => seen)]) paths.add(path);
    this.problems.keepOnly(paths);
  }

  async #find(file: Followed, listed: ReadonlyMap<string, Sighting>): Promise<void> {
    const { inode, path } = file.seen;
    const seen = listed.get(inode) ?? (await sight(path, true));
    if (seen?.inode === inode) {
      [file.seen, file.isLost] = [seen, false];
      return file.closeIfQuiet();
    }
    if (!file.isLost) this.#foldersToSearch.add(dirname(path));
    if (await file.lingers()) await file.closeIfQuiet();
    else await this.drop(file);
  }

  async #adopt(seen: Sighting): Promise<void> {
    const isCopy = seen.isRotated || seen.path.endsWith(".gz");
    if (isCopy && Math.abs(Date.now() - seen.modifiedMs) < COPY_PAUSE_MS) return;
    const resumed = await this.positions.resume(seen, this.#byInode.values());
    this.#byInode.set(seen.inode, resumed ?? this.positions.begin(seen));
  }
}
