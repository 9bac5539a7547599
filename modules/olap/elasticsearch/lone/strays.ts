import { setTimeout } from "node:timers/promises";
import type { estypes } from "@elastic/elasticsearch";
import type { Row } from "../../../model/mod.ts";
import { bulk } from "../bulk.ts";
import { TOMBSTONE } from "../documents.ts";
import { fieldOf, typeOf } from "../fields.ts";
import { Items } from "../items.ts";
import type { Place } from "../ledger.ts";
import { OTHER } from "../names.ts";
import type { Parts } from "../parts.ts";
import type { LoneLedger } from "./ledger.ts";

const ROWS_PER_STEP = 1000;
const POLL_MS = 20;

/** A row is found by its time alone. So when a period gets an index, its rows that came earlier must move there. */
export class Strays {
  #steps = 0;
  #isMoving = false;

  constructor(private readonly parts: Parts<LoneLedger>) {}

  /** Fills those of these indices that no batch has been stored in yet. After a crash it can be done again. */
  async gather(places: readonly Place[]): Promise<void> {
    for (const place of places) {
      const existing = this.parts.ledger.periodsOf(place.table);
      if (place.period === OTHER || existing.get(place.period) !== 0 || !existing.has(OTHER)) continue;
      await this.#move(place).finally(() => {
        this.#isMoving = false;
      });
    }
  }

  /** Reads while no row is on its way, as that might be seen twice or not at all. */
  async whileStill<T>(read: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    for (;;) {
      while (this.#isMoving) await setTimeout(POLL_MS, null, { signal });
      const steps = this.#steps;
      const result = await read();
      if (steps === this.#steps) return result;
    }
  }

  async #move({ table, period }: Place): Promise<void> {
    const { cluster, names, periods, indices } = this.parts;
    const schema = indices.schemaOf(table);
    const time = schema.time as string;
    const { fromMs, toMs } = periods.span(period);
    const both = [OTHER, period].map((period) => ({ table, period }));
    const request = {
      index: names.index(table, OTHER),
      query: { range: { [fieldOf(time, typeOf(schema, time))]: { gte: fromMs, lt: toMs } } },
      size: ROWS_PER_STEP,
      version: true,
      allow_partial_search_results: false,
    };
    for (;;) {
      await indices.refresh(both);
      let hits: estypes.SearchHit<Row>[] = [];
      await indices.persist(both, async () => {
        ({ hits } = (await cluster.client.search<Row>(request)).hits);
      });
      if (hits.length === 0) return;
      this.#isMoving = true;
      this.#steps++;
      const [copies, tombstones] = [new Items(), new Items()];
      for (const { _id = "", _version = 0, _source } of hits) {
        copies.add(_id, _version, JSON.stringify(_source));
        tombstones.add(_id, _version + 1, TOMBSTONE);
      }
      await bulk(this.parts, [{ table, period, items: [copies] }]);
      await bulk(this.parts, [{ table, period: OTHER, items: [tombstones] }]);
    }
  }
}
