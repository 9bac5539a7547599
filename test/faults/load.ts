import { MOMENTS } from "../exactness/calendar.ts";
import { inBatches, withRepeats } from "../exactness/delivery.ts";
import { wallClock } from "../exactness/envelopes/images.ts";
import { times } from "../exactness/random.ts";
import { randomShop } from "../exactness/shop.ts";

const SCALE = 40;
const PARCELS_PER_BATCH_MAX = 150;
export const FIRST_RECEIPT_ID = 1_000_000;

/**
 * A shop, cut into one round of batches for each life of the process. Every round ends with dimensions
 * from anywhere in the history, so that a kill near its end finds the facts before them under repair.
 * The last batch is dimensions too: nothing comes after it that could make up for a forgotten repair.
 */
export function randomLoad(random, dialect, roundCount, scale = SCALE) {
  const shop = randomShop(random, dialect, scale);
  const sent = withRepeats(random, random.shuffle(shop.parcels, 2000), 0.05);
  const facts = sent.filter((parcel) => !parcel.isDimension);
  const dimensions = random.shuffle(sent.filter((parcel) => parcel.isDimension));
  const lastDimensions = dimensions.splice(0, dimensions.length / 4).flatMap((parcel) => parcel.lines);
  const share = (parcels, round) =>
    parcels.slice((parcels.length * round) / roundCount, (parcels.length * (round + 1)) / roundCount);

  let receiptId = FIRST_RECEIPT_ID;
  const rounds = times(roundCount, (round) =>
    [facts, dimensions]
      .flatMap((parcels) => inBatches(random, share(parcels, round), PARCELS_PER_BATCH_MAX))
      .map((batch) => ({ ...withReceipts(batch, shop, receiptId++), waits: random.chance(0.15) })),
  );
  return {
    shop,
    rounds,
    lastBatch: { ...withReceipts({ source: "cdc", lines: lastDimensions }, shop, receiptId), waits: false },
  };
}

/**
 * Receipts are what a query must show once a batch is acknowledged. Every page view has a during_time of
 * its own. A row may be changed by the next batch, so changes are followed by a complaint that never is.
 */
export function withReceipts({ source, lines }, shop, id) {
  if (source === "applog") {
    return { source, lines, receipts: lines.flatMap((line) => JSON.parse(line).page?.during_time ?? []) };
  }
  const [table, [time]] = ["complaint_info", MOMENTS];
  shop.changes.push({ table, time, before: null, after: { id: String(id), create_time: time } });
  const data = { id, create_time: wallClock(time) };
  const receipt = JSON.stringify({ database: "gmall", table, type: "insert", ts: time / 1000, data });
  return { source, lines: [...lines, receipt], receipts: [id] };
}

/** The receipts of these batches that the warehouse does not show exactly once. */
export async function faultyReceipts(api, batches) {
  const counts = new Map([
    ...(await api.rows("page_views", ["count"], ["during_time"])),
    ...(await api.rows("complaints", ["count"], ["complaint_id"])).map(([id, count]) => [`cdc ${id}`, count]),
  ]);
  return batches
    .flatMap(({ source, receipts }) =>
      receipts.map((receipt) => (source === "cdc" ? `cdc ${receipt}` : receipt)),
    )
    .filter((receipt) => counts.get(receipt) !== 1);
}
