import type { Notices } from "../../../links/mod.ts";
import type { Entry } from "../log.ts";
import { type Catalog, topicOf } from "./catalog.ts";
import { type Cluster, nameOf } from "./client/cluster.ts";
import type { Cursor } from "./cursor.ts";
import type { Cursors } from "./cursors.ts";
import { accountOf, type Gap, type Loss, type Losses } from "./losses.ts";

export interface AuditParts {
  readonly cluster: Cluster;
  readonly catalog: Catalog;
  readonly losses: Pick<Losses, "isPast" | "cover">;
  readonly notices: Notices;
}

/** The offsets that Kafka has of a cursor's partition. */
interface Range {
  readonly cursor: Cursor;
  readonly earliest: number;
  readonly latest: number;
}

/** Asks Kafka whether it still has what a reader needs. */
export class Audit {
  /** The reader has moved, and nothing is known of its new place. */
  isInDoubt = true;

  constructor(
    private readonly parts: AuditParts,
    private readonly cursors: Cursors,
  ) {}

  get isDue(): boolean {
    const { cursors } = this;
    const isStuck = (cursor: Cursor): boolean => cursor.isOutOfRange && this.#isWanting(cursor);
    return (
      this.isInDoubt ||
      cursors.active.some((cursor) => !cursors.isPlaced(cursor) || isStuck(cursor)) ||
      this.deletions.length > 0
    );
  }

  /** The partitions that the reader needs, and whose topics are gone. */
  get deletions(): Gap[] {
    const { catalog, losses } = this.parts;
    const { position, until } = this.cursors;
    return Object.keys(until ?? position).flatMap((key) => {
      if (catalog.partitions.has(key)) return [];
      const from = position[key] ?? 0;
      // Nobody knows how much more it held. One offset stands for that, so that passing the loss is progress.
      const to = until?.[key] ?? from + 1;
      const isNeeded = until ? from < to : catalog.wants(topicOf(key)) && !losses.isPast(key, from);
      return isNeeded ? [{ key, cause: "deletion", from, to }] : [];
    });
  }

  /** Places new cursors, and passes accepted losses, each with an entry for the dead letters. Throws `LogGap`. */
  async run(whole: boolean): Promise<Entry[]> {
    const { cluster, catalog, losses } = this.parts;
    const ranges = await cluster.persist(() => this.#ranges());
    for (const range of ranges) this.#place(range);
    const passed = await losses.cover(
      [...ranges.flatMap((range) => this.#gapIn(range)), ...this.deletions],
      whole,
    );
    const { cut = [], skipped = [] } = Object.groupBy(passed, ({ cause }) =>
      cause === "cut" ? cause : "skipped",
    );
    for (const { key, to } of skipped) this.cursors.move(key, Math.min(to, this.cursors.until?.[key] ?? to));
    for (const topic of new Set(cut.map(({ key }) => topicOf(key)))) await catalog.startOver(topic);
    this.isInDoubt = passed.length > 0;
    return passed.map((loss) => this.#traceOf(loss));
  }

  async #ranges(): Promise<Range[]> {
    const { cluster, catalog } = this.parts;
    await catalog.refresh();
    const { active } = this.cursors;
    const partitions = active.map(({ partition }) => partition);
    const [earliest, latest] = await Promise.all([
      cluster.offsets(partitions, "earliest"),
      cluster.offsets(partitions, "latest"),
    ]);
    return active.map((cursor) => {
      const name = nameOf(cursor.partition);
      return { cursor, earliest: earliest.get(name) ?? 0, latest: latest.get(name) ?? 0 };
    });
  }

  #place({ cursor, earliest }: Range): void {
    const { key } = cursor.partition;
    if (cursor.batches.length === 0) cursor.isOutOfRange = false;
    if (this.cursors.isPlaced(cursor)) return;
    if (earliest > 0)
      this.parts.notices.warn(`Reading ${key} from offset ${earliest}, as Kafka has removed all before it`);
    this.cursors.move(key, earliest);
    this.cursors.beginnings[key] = earliest;
  }

  #gapIn({ cursor, earliest, latest }: Range): Gap[] {
    const { key } = cursor.partition;
    const reached = Math.max(cursor.next, this.cursors.until?.[key] ?? 0);
    if (reached > latest) return [{ key, cause: "cut", from: latest, to: reached }];
    const isLost = this.#isWanting(cursor) && cursor.next < earliest;
    return isLost ? [{ key, cause: "retention", from: cursor.next, to: earliest }] : [];
  }

  /** Whether its next record must come from the broker. */
  #isWanting(cursor: Cursor): boolean {
    return cursor.batches.length === 0 && cursor.next < this.cursors.endOf(cursor);
  }

  #traceOf(loss: Loss): Entry {
    const { source, all } = this.cursors;
    return {
      source: source ?? all.get(loss.key)?.partition.source ?? "kafka",
      receivedMs: loss.acceptedMs,
      origin: `${loss.key}@${loss.from}`,
      snapshot: null,
      records: [],
      rejections: [{ line: loss.from, reason: accountOf(loss), text: "" }],
    };
  }
}
