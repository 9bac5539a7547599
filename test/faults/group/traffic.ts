import { post, settle, withRepeats } from "../../exactness/delivery.ts";
import { times } from "../../exactness/random.ts";
import { pageView } from "../guards/calls.ts";
import { FIRST_RECEIPT_ID, faultyReceipts, withReceipts } from "../load.ts";
import { commit, DATABASE_TABLES, databaseChanges, showsLastChange } from "./database.ts";
import { Broken, persistently, within } from "./patience.ts";

export const TOPICS = { applog: "ODS_BASE_LOG", cdc: "ODS_BASE_DB" };
export const PARTITIONS = 12;
const PAUSE_MS = 400;
const LAG_MS_MAX = 8000;
const VIEWS_PER_PAUSE = 4;

/** How a producer may partition its messages. */
const PARTITIONERS = [
  () => ({ partition: 0 }),
  (line) => ({ key: /"m?id": ?"?(\w+)/.exec(line)?.[1] }),
  (_, random) => ({ partition: random.between(0, PARTITIONS - 1) }),
];

/** Sends a shop by every way in at once. Each sender tries until it is acknowledged, and never after. */
export class Traffic {
  /** What a query did not show exactly once, right after it was sent with `?wait=true`. */
  wrong = [];
  #hushes = 0;
  #receiptId = FIRST_RECEIPT_ID;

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
    await Promise.all([
      this.#browse(),
      ...[...this.dealt].map(([way, waiting]) => this.#spread(way, waiting)),
    ]);
    await this.#persist(async () => {
      if (!(await showsLastChange(this.#anyApi()))) throw new Error("MySQL's last change never came");
    });
    await this.settle();
  }

  /** Resolves once some process says that all that was acknowledged so far can be queried. */
  async settle() {
    const settled = this.#persist(async () => {
      const reply = await settle(this.#anyApi());
      if (reply.accepted !== 1) throw new Error(JSON.stringify(reply));
    });
    await within(LAG_MS_MAX, settled, () => (this.run.isRelentless ? settled : this.hushedFor(settled)));
  }

  /** Holds the shop's input back meanwhile. Its dimensions cause repairs, which on a busy machine make every wait long. */
  hushedFor(work) {
    this.#hushes++;
    return work.finally(() => this.#hushes--);
  }

  /** Spreads the input over the time that the faults may last. Where they take longer, some is kept for the last of them. */
  async #spread(way, waiting) {
    const keptPerFault = waiting.length / this.run.faultsLeft / 2;
    for (let sentMs = Date.now(); waiting.length > 0; ) {
      await Bun.sleep(PAUSE_MS);
      const { faultsLeft, signal } = this.run;
      signal.throwIfAborted();
      const share = faultsLeft
        ? Math.min(0.05, (Date.now() - sentMs) / (faultsLeft + 5) / this.run.msPerFault)
        : 1;
      sentMs = Date.now();
      if (this.#hushes === 0 && waiting.length > (faultsLeft - 1) * keptPerFault)
        await way(waiting.splice(0, Math.ceil(waiting.length * share)));
    }
  }

  /** New devices keep coming, so that every fault meets batches, however long they all take. */
  async #browse() {
    while (this.run.faultsLeft > 0) {
      const views = times(VIEWS_PER_PAUSE, () => pageView(this.random));
      // With times of their own they would swell the query for receipts.
      for (const { page } of views) page.during_time = 1e6;
      this.shop.records.push(...views);
      await this.#overHttp([{ source: "applog", lines: views.map((view) => JSON.stringify(view)) }], false);
      await Bun.sleep(PAUSE_MS);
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
