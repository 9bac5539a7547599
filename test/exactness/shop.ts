import { randomAppLog } from "./app-log.ts";
import { randomHistory } from "./history.ts";
import { TABLES } from "./schema.ts";

/**
 * What truly happened (`changes`, `records`), and the `parcels` that tell of it, in their natural order.
 * A parcel's lines always travel together, and the parcels of one `queue` never overtake each other.
 * `scale` multiplies the keys and the events alike.
 */
export function randomShop(random, dialect, scale = 1) {
  const events = randomHistory(random, { scale, isDecidable: dialect.isDecidable });
  const changes = events.filter((event) => !event.rows);
  const records = randomAppLog(random, scale);

  // When capture begins with a snapshot, the opening rows are known by nothing else.
  const captured =
    dialect.hasSnapshots && random.chance(0.6) ? events.filter((event) => !event.isOpening) : changes;
  const together = Map.groupBy(dialect.encode(captured), ({ table, time }, at) =>
    dialect.keepsSecondsWhole ? `${table} ${time}` : at,
  );
  const parcels = [
    ...Array.from(together.values(), (messages) => ({
      source: "cdc",
      table: messages[0].table,
      time: messages[0].time,
      queue: dialect.keepsSecondsWhole ? messages[0].table : undefined,
      isDimension: TABLES[messages[0].table].isDimension,
      lines: messages.map(({ body }) => JSON.stringify(body)),
    })),
    ...records.map((record) => ({ source: "applog", time: record.ts, lines: [JSON.stringify(record)] })),
  ];
  return { changes, records, parcels: parcels.sort((a, b) => a.time - b.time) };
}
