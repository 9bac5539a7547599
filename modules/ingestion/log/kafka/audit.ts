import type { Position } from "../log.ts";
import { type Catalog, topicOf } from "./catalog.ts";
import { type Cluster, nameOf } from "./client/cluster.ts";
import type { Cursor } from "./cursor.ts";
import type { Gap, Losses } from "./losses.ts";

export interface AuditParts {
  readonly cluster: Cluster;
  readonly catalog: Catalog;
  readonly losses: Losses;
}

/** The offsets that Kafka has of a cursor's partition. */
export interface Range {
  readonly cursor: Cursor;
  readonly earliest: number;
  readonly latest: number;
}

export function rangesOf({ cluster, catalog }: AuditParts, cursors: () => Cursor[]): Promise<Range[]> {
  return cluster.persist(async () => {
    await catalog.refresh();
    const all = cursors();
    const partitions = all.map(({ partition }) => partition);
    const [earliest, latest] = await Promise.all([
      cluster.offsets(partitions, "earliest"),
      cluster.offsets(partitions, "latest"),
    ]);
    return all.map((cursor) => {
      const name = nameOf(cursor.partition);
      return { cursor, earliest: earliest.get(name) ?? 0, latest: latest.get(name) ?? 0 };
    });
  });
}

export function gapIn({ cursor, earliest, latest }: Range, until: Position | undefined): Gap[] {
  const { key } = cursor.partition;
  const reached = Math.max(cursor.next, until?.[key] ?? 0);
  if (reached > latest) return [{ key, cause: "cut", from: latest, to: reached }];
  const isNeeded = cursor.batches.length === 0 && cursor.next < (until ? (until[key] ?? 0) : Infinity);
  return isNeeded && cursor.next < earliest
    ? [{ key, cause: "retention", from: cursor.next, to: earliest }]
    : [];
}

/** The partitions that a reader at this position needs, and whose topics are gone. */
export function deletionsAt(
  { catalog, losses }: AuditParts,
  at: Position,
  until: Position | undefined,
): Gap[] {
  return Object.keys(until ?? at).flatMap((key) => {
    if (catalog.partitions.has(key)) return [];
    const from = at[key] ?? 0;
    // Nobody knows how much more it held. One offset stands for that, so that passing the loss is progress.
    const to = until?.[key] ?? from + 1;
    const isNeeded = until ? from < to : catalog.wants(topicOf(key)) && !losses.isPast(key, from);
    return isNeeded ? [{ key, cause: "deletion", from, to }] : [];
  });
}
