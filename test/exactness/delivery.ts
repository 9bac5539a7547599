import { respaced } from "./app-log.ts";

export const DISORDERS = {
  "in order": (_, parcels) => parcels,
  jostled: (random, parcels) => random.shuffle(parcels, 30),
  shuffled: (random, parcels) => random.shuffle(parcels),
  backwards: (_, parcels) => parcels.toReversed(),
  "with dimensions last": (random, parcels) =>
    random.shuffle(parcels).sort((a, b) => Boolean(a.isDimension) - Boolean(b.isDimension)),
};

/** Puts each queue's parcels back in order, in the places that the queue holds. */
export function withQueuesInOrder(parcels) {
  const latestFirst = parcels.toSorted((a, b) => b.time - a.time);
  const queues = Map.groupBy(latestFirst, ({ queue }) => queue);
  return parcels.map((parcel) => (parcel.queue ? queues.get(parcel.queue).pop() : parcel));
}

/** Sends a share of the parcels again, at once or much later. */
export function withRepeats(random, parcels, share) {
  const placed = parcels.flatMap((parcel, at) => {
    if (!random.chance(share)) return { parcel, at };
    const lines =
      parcel.source === "applog" && random.chance(0.5) ? parcel.lines.map(respaced) : parcel.lines;
    const delay = random.between(0, random.pick([3, parcels.length]));
    return [
      { parcel, at },
      { parcel: { ...parcel, lines }, at: at + delay },
    ];
  });
  return placed.sort((a, b) => a.at - b.at).map(({ parcel }) => parcel);
}

/** Cuts the parcels into requests, each for one source. */
export function inBatches(random, parcels, parcelsMax) {
  const batches = [];
  for (let at = 0; at < parcels.length; ) {
    const cut = parcels.slice(at, at + random.between(1, parcelsMax));
    at += cut.length;
    for (const [source, own] of Map.groupBy(cut, (parcel) => parcel.source)) {
      batches.push({ source, lines: own.flatMap((parcel) => parcel.lines) });
    }
  }
  return batches;
}

export const post = (api, { source, lines }, wait) =>
  api.post(`/v1/ingest/${source}?wait=${wait}`, lines.join("\n"));

/** Returns once all that was acknowledged can be queried. The record is of a table that no answer shows. */
export const settle = (api) =>
  api.send("cdc", [{ database: "gmall", table: "heartbeat", type: "insert", ts: 1, data: { id: 1 } }]);
