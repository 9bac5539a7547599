import type { Seat } from "../ingestion/mod.ts";
import type { Bulletin } from "../runtime/mod.ts";
import type { NoteCursor, Notes } from "../state/mod.ts";

/** Stands for notes, of any topic, that were lost. */
const GAP = "";
/** A reader can do without notes, so it does not wait out an outage. */
const PATIENCE_MS = 1000;

export class GroupBulletin implements Bulletin {
  readonly #cursors = new Map<string, NoteCursor>();
  #unsent: string[] = [];

  constructor(
    private readonly notes: Notes,
    private readonly seat: Seat,
  ) {}

  get leads(): boolean {
    return this.seat.shards.includes(0);
  }

  post(topic: string, note: unknown): void {
    this.#unsent.push(`${topic} ${JSON.stringify(note)}`);
  }

  /** A shard's last owner may have died between writing rows and telling of them. */
  postGap(): void {
    this.#unsent = [GAP];
  }

  /** Call between taking the shards' standings and publishing them. Throws `Unavailable`. */
  async flush(): Promise<void> {
    if (this.#unsent.length === 0) return;
    try {
      await this.notes.append(this.#unsent.splice(0));
    } catch (error) {
      this.postGap();
      throw error;
    }
  }

  async read<T>(topic: string): Promise<T[] | null> {
    const found = await ifInReach(this.notes.after(this.#cursors.get(topic) ?? null));
    if (found) this.#cursors.set(topic, found.cursor);
    if (!found?.texts || found.texts.includes(GAP)) return null;
    return found.texts.flatMap((text) =>
      text.startsWith(`${topic} `) ? [JSON.parse(text.slice(topic.length))] : [],
    );
  }

  async swap<T>(own: T): Promise<T | null> {
    if (!this.leads) return JSON.parse((await ifInReach(this.notes.pinned())) ?? "null");
    await ifInReach(this.notes.pin(JSON.stringify(own)));
    return own;
  }
}

/** The store's link tells of an outage. */
function ifInReach<T>(call: Promise<T>): Promise<T | null> {
  const { promise, resolve } = Promise.withResolvers<T | null>();
  const timer = setTimeout(resolve, PATIENCE_MS, null);
  call.then(resolve, () => resolve(null));
  return promise.finally(() => clearTimeout(timer));
}
