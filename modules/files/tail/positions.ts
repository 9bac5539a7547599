import { randomUUID } from "node:crypto";
import type { Shelf } from "../../control/mod.ts";
import { BEGINNING, type Bookmark, holdsIn, MARK_BYTES } from "./bookmark.ts";
import { Followed, versionOf } from "./followed.ts";
import type { Sighting } from "./listing.ts";
import { LogFile } from "./log-file.ts";

/** How long a position waits for its file to turn up again, as a copy or compressed. */
const ORPHAN_KEPT_MS = 600_000;

export interface SavedPosition {
  readonly path: string;
  readonly inode: string;
  readonly bookmark: Bookmark;
  readonly readAt: string;
}

interface Orphan extends SavedPosition {
  readonly id: string;
  readonly untilMs: number;
}

/** Keeps the files' positions durable, and hands those without a file, as all are at a start, to the files that they fit. */
export class Positions {
  readonly #orphans = new Map<string, Orphan>();
  readonly #saved = new WeakMap<Followed, string>();

  constructor(private readonly shelf: Shelf<SavedPosition>) {}

  /** Gives the paths that the files had. */
  async load(): Promise<string[]> {
    for (const [id, position] of await this.shelf.all()) this.#orphan(id, position);
    return Array.from(this.#orphans.values(), ({ path }) => path);
  }

  /** The file is gone, or holds something else now. */
  async release(file: Followed): Promise<void> {
    await file.close();
    await this.#save(file);
    if (file.bookmark.offset > 0) this.#orphan(file.id, positionOf(file));
  }

  knows({ inode }: Sighting): boolean {
    return this.#orphans.values().some((orphan) => orphan.inode === inode);
  }

  /** Goes on from an orphan that fits, or from where a file that this is a copy of stands. Null if there is neither. */
  async resume(seen: Sighting, followed: Iterable<Followed>): Promise<Followed | null> {
    const orphans = [...this.#orphans.values()];
    const own = orphans.filter(({ inode }) => inode === seen.inode);
    const unchanged = own.find(({ readAt }) => readAt === versionOf(seen));
    if (unchanged) return this.#claim(unchanged, seen, unchanged.readAt);

    await using file = await LogFile.open(seen.path);
    const head = await file.read(0, MARK_BYTES);
    for (const orphan of new Set([...own, ...orphans])) {
      if (await holdsIn(orphan.bookmark, file, head)) return this.#claim(orphan, seen);
    }
    for (const { bookmark } of followed) {
      if (bookmark.offset > 0 && (await holdsIn(bookmark, file, head)))
        return new Followed(randomUUID(), seen, bookmark);
    }
    return null;
  }

  begin(seen: Sighting): Followed {
    return new Followed(randomUUID(), seen, BEGINNING);
  }

  /** A position that is saved late only makes a restart read some records twice. */
  async saveAll(files: Iterable<Followed>): Promise<void> {
    for (const file of files) await this.#save(file);
    for (const { id, untilMs } of this.#orphans.values()) {
      if (untilMs > Date.now()) continue;
      await this.shelf.remove(id);
      this.#orphans.delete(id);
    }
  }

  async #save(file: Followed): Promise<void> {
    const position = positionOf(file);
    const text = JSON.stringify(position);
    if (file.bookmark.offset === 0 || this.#saved.get(file) === text) return;
    await this.shelf.put(file.id, position);
    this.#saved.set(file, text);
  }

  #orphan(id: string, position: SavedPosition): void {
    this.#orphans.set(id, { ...position, id, untilMs: Date.now() + ORPHAN_KEPT_MS });
  }

  #claim({ id, untilMs: _, ...position }: Orphan, seen: Sighting, readAt?: string): Followed {
    const file = new Followed(id, seen, position.bookmark, readAt);
    this.#orphans.delete(id);
    this.#saved.set(file, JSON.stringify(position));
    return file;
  }
}

function positionOf({ seen: { path, inode }, bookmark, readAt }: Followed): SavedPosition {
  return { path, inode, bookmark, readAt };
}
