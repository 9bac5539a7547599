// One shard's end of the shuffle: what a batch has been sent, and what it sends.
// Keeps: the last parcel taken from each shard, since a batch that is replayed sends its parcels again.
import { Packr } from "msgpackr/pack";
import type { Entry, Parcel } from "../ingestion/mod.ts";
import { hashText, type Packing } from "../rows/mod.ts";
import type { State } from "../state/mod.ts";

const PARCEL_BYTES_MAX = 2 ** 20;
const packr = new Packr({ useRecords: false, mapsAsObjects: false });

export interface Shard {
  readonly index: number;
  readonly count: number;
}

/** What passes one boundary. Each sender's items come in the order that it sent them. */
export interface Lane<T> {
  /** A null key is for every shard. */
  send(key: string | null, item: T): void;
  /** What this batch has been sent. */
  received(): { readonly sender: number; readonly items: T[] }[];
}

/** Each lane's number, and then a packed item, in turn. */
type Items = unknown[];
type Contents = [sender: number, batch: number, part: number, items: Items];

/** Stored state goes by this, so it must never change. */
export const shardOf = (key: string, count: number): number => Number(hashText(key) % BigInt(count));

export class Shuffle {
  readonly #lastTaken: Record<number, [batch: number, part: number]>;
  /** By lane. */
  #received: { sender: number; items: unknown[] }[][] = [];
  /** By shard. */
  #outgoing: Items[] = [];

  constructor(
    readonly shard: Shard,
    state: State,
  ) {
    this.#lastTaken = state.note("parcels", {});
  }

  get hasParcels(): boolean {
    return this.#outgoing.length > 0;
  }

  /** Every shard must open the same lanes in the same order. */
  lane<T>({ pack, unpack }: Packing<T>): Lane<T> {
    const lane = this.#received.push([]) - 1;
    const { count } = this.shard;
    const add = (to: number, packed: unknown): void => {
      this.#outgoing[to] ??= [];
      this.#outgoing[to].push(lane, packed);
    };
    return {
      send: (key, item) => {
        const packed = pack(item);
        if (key !== null) add(shardOf(key, count), packed);
        else for (let to = 0; to < count; to++) add(to, packed);
      },
      received: () =>
        (this.#received[lane] ?? [])
          .splice(0)
          .map(({ sender, items }) => ({ sender, items: items.map(unpack) })),
    };
  }

  /** Begins a batch. What the last one left unsealed was a replay's, and has been sent before. */
  open(entries: readonly Entry[]): void {
    this.#outgoing = [];
    for (const bytes of entries.flatMap(({ parcels }) => parcels ?? [])) {
      const [sender, batch, part, items] = packr.unpack(bytes) as Contents;
      const [lastBatch, lastPart] = this.#lastTaken[sender] ?? [0, 0];
      if ((batch - lastBatch || part - lastPart) <= 0) continue;
      this.#lastTaken[sender] = [batch, part];
      this.#sort(sender, items);
    }
  }

  /** The same batch of the same entries gives the same parcels. */
  seal(batch: number): Parcel[] {
    const parcels = this.#outgoing.flatMap((all, to) => {
      const parts: Parcel[] = [];
      const wrap = (items: Items): void => {
        const bytes = packr.pack([this.shard.index, batch, parts.length, items] satisfies Contents);
        const half = 2 * Math.floor(items.length / 4);
        if (bytes.length <= PARCEL_BYTES_MAX || half === 0) parts.push({ to, bytes });
        else [items.slice(0, half), items.slice(half)].forEach(wrap);
      };
      wrap(all);
      return parts;
    });
    this.#outgoing = [];
    return parcels;
  }

  #sort(sender: number, items: Items): void {
    for (let at = 0; at < items.length; ) {
      const [lane, run] = [items[at], [] as unknown[]];
      for (; items[at] === lane; at += 2) run.push(items[at + 1]);
      this.#received[lane as number]?.push({ sender, items: run });
    }
  }
}
