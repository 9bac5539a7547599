import type { Zone } from "../../../calendar/mod.ts";
import type { Flush } from "../../flushes.ts";
import { bulk } from "../bulk.ts";
import type { Parts } from "../parts.ts";
import { type Documents, Writer } from "../writer.ts";
import type { SharedLedger } from "./ledger.ts";
import { placed } from "./placement.ts";

/** A flush: any new indices, the rows, and then a refresh and the stamps and counters that vouch for them. */
export class SharedWriter extends Writer {
  readonly marks = [];

  constructor(
    private readonly parts: Parts<SharedLedger>,
    zone: Zone,
  ) {
    super(zone);
  }

  async open(): Promise<void> {
    const { indices, ledger, names } = this.parts;
    // A ledger is older than its indices, so a new one beside them would hide a loss.
    if ((await indices.found()).length > 0) return;
    await indices.createLedger();
    await ledger.begin([names.ledger]);
  }

  /** A batch that was cut short is written again by its shard. */
  async recover(): Promise<void> {}

  storedBatch(shard: number): Promise<number> {
    const { cluster, ledger } = this.parts;
    return cluster.persist(() => ledger.storedBatch(shard));
  }

  async record(): Promise<void> {
    throw new Error("A shared sink is written through its shards");
  }

  async store({ rows, shards }: Flush<Documents>): Promise<number> {
    const { cluster, ledger, indices } = this.parts;
    await cluster.persist(() => ledger.update());
    const loads = await placed(this.parts, rows);
    await bulk(this.parts, loads);
    await Promise.all([indices.refresh(loads), ledger.note(loads, shards)]);
    return 0;
  }

  /** The ledger comes first, so that no process takes the indices for lost. One that a late write brings back goes next time. */
  async expire(table: string, beforeMs: number): Promise<void> {
    const { ledger, indices } = this.parts;
    await ledger.edit((homes) => homes.expire(table, beforeMs));
    await indices.delete((place) => ledger.hasExpired(place));
  }

  async steadily<T>(read: () => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    const { ledger } = this.parts;
    await ledger.update(signal);
    for (;;) {
      const { places } = ledger;
      try {
        return await read();
      } catch (error) {
        await ledger.update(signal);
        if (!places.some((place) => ledger.hasExpired(place))) throw error;
      }
    }
  }
}
