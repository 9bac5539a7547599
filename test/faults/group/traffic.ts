import { post, settle, withRepeats } from "../../exactness/delivery.ts";
import { FIRST_RECEIPT_ID, faultyReceipts, withReceipts } from "../load.ts";
import { commit, DATABASE_TABLES, databaseChanges, showsLastChange } from "./database.ts";
import { Broken, persistently } from "./patience.ts";

export const TOPICS = { applog: "ODS_BASE_LOG", cdc: "ODS_BASE_DB" };
export const PARTITIONS = 12;
const PAUSE_MS = 400;

/** How a producer may partition its messages. */
const PARTITIONERS = [
  () => ({ partition: 0 }),
  (line) => ({ key: /"m?id": ?"?(\w+)/.exec(line)?.[1] }),
  (_, random) => ({ partition: random.between(0, PARTITIONS - 1) }),
];

/** Sends a shop by every way in at once. Each sender tries until it is acknowledged, and never after. */
export class Traffic {
  /** The batches that went over HTTP. */
  acknowledged = [];
  /** What a query did not show exactly once, right after it was sent with `?wait=true`. */
  wrong = [];
  #receiptId = FIRST_RECEIPT_ID;

  /** `run.msLeft` tells how long the faults may last, and the input is spread over that. */
  constructor(run, shop, random) {
    const own = shop.parcels.filter(({ table }) => !DATABASE_TABLES.includes(table));
    const parcels = withRepeats(random, random.shuffle(own, own.length / 10), 0.05);
    const ways = [
      (some) => this.#overHttp(some, false),
      (some) => this.#overHttp(some, true),
      ...PARTITIONERS.map((partitioner) => (some) => this.#intoKafka(some, partitioner)),
    ];
    const dealt = Map.groupBy(parcels, () => random.pick(ways));
    dealt.set((some) => this.#persist(() => commit(run.servers.mysql.url, some)), databaseChanges(shop));
    Object.assign(this, { run, shop, random, dealt });
  }

  /** Resolves once all is sent, and can be queried. */
  async send() {
    await Promise.all([...this.dealt].map(([way, waiting]) => this.#spread(way, waiting)));
    await this.#persist(async () => {
      if (!(await showsLastChange(this.#anyApi()))) throw new Error("MySQL's last change never came");
    });
    await this.settle();
  }

  /** Resolves once some process says that all that was acknowledged so far can be queried. */
  settle() {
    return this.#persist(async () => {
      const reply = await settle(this.#anyApi());
      if (reply.accepted !== 1) throw new Error(JSON.stringify(reply));
    });
  }

  async #spread(way, waiting) {
    for (let sentMs = Date.now(); waiting.length > 0; ) {
      await Bun.sleep(PAUSE_MS);
      const share = (Date.now() - sentMs) / (Date.now() - sentMs + this.run.msLeft);
      sentMs = Date.now();
      await way(waiting.splice(0, Math.ceil(waiting.length * Math.min(share, this.run.msLeft ? 0.05 : 1))));
    }
  }

  async #overHttp(parcels, waits) {
    const batches = linesBySource(parcels).map((batch) => withReceipts(batch, this.shop, this.#receiptId++));
    for (const batch of batches) {
      await this.#persist(async () => {
        const response = await post(this.#anyApi(), batch, waits);
        const reply = await response.json();
        if (reply.rejected === 0) return;
        const Failure = [429, 503].includes(response.status) ? Error : Broken;
        throw new Failure(`Input was answered with ${response.status} ${JSON.stringify(reply)}`);
      });
      this.acknowledged.push(batch);
    }
    if (!waits) return;
    const unseen = await this.#persist(() => faultyReceipts(this.#anyApi(), batches));
    if (unseen.length > 0) this.wrong.push({ question: "receipts after ?wait=true", at: new Date(), unseen });
  }

  #intoKafka(parcels, partitioner) {
    const topicMessages = linesBySource(parcels).map(({ source, lines }) => ({
      topic: TOPICS[source],
      messages: lines.map((line) => ({
        value: line === "null" ? null : line,
        ...partitioner(line, this.random),
      })),
    }));
    return this.#persist(() => this.run.producer.sendBatch({ topicMessages }));
  }

  #anyApi() {
    const answering = this.run.members.filter(({ url }) => url);
    if (answering.length === 0) throw new Error("No process answers");
    return this.random.pick(answering).api;
  }

  #persist(work) {
    return persistently(work, this.run.signal);
  }
}

const linesBySource = (parcels) =>
  [...Map.groupBy(parcels, ({ source }) => source)].map(([source, own]) => ({
    source,
    lines: own.flatMap(({ lines }) => lines),
  }));
