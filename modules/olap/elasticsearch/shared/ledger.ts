import pLimit from "p-limit";
import { RowsLost } from "../../sink.ts";
import type { Cluster } from "../cluster.ts";
import type { Ledger, Place } from "../ledger.ts";
import type { Names } from "../names.ts";
import type { Periods } from "../periods.ts";
import { type Stamp, Stamps } from "../stamps.ts";
import { Counters } from "./counters.ts";
import { Homes } from "./homes.ts";

/**
 * A ledger that many processes write. Its own stamp holds the homes, and beside it is a counter for each shard's last
 * batch and each index's stamp. All of these only rise, so a process that finds less than it did before has found a loss.
 */
export class SharedLedger implements Ledger {
  /** The latest that were read or written. */
  homes: Homes;
  #revision = 0;
  readonly #inTurn = pLimit(1);
  readonly #stamps: Stamps;
  readonly #counters: Counters;

  constructor(
    private readonly cluster: Cluster,
    private readonly names: Names,
    private readonly periods: Periods,
  ) {
    this.homes = new Homes(periods);
    this.#stamps = new Stamps(cluster);
    this.#counters = new Counters(cluster, names.ledger);
  }

  get places(): Place[] {
    return this.homes.places;
  }

  hasExpired(place: Place): boolean {
    return this.homes.hasExpired(place);
  }

  /** Gives new indices their first stamp, unless another process has. */
  async begin(indices: readonly string[]): Promise<void> {
    await this.#stamps.write(indices, { _batch: 0 });
  }

  /** Learns the homes that other processes have decided. */
  async update(signal?: AbortSignal): Promise<void> {
    await this.#readHomes((ledger) => this.#stamps.read(ledger, signal, true));
  }

  /** `change` may be called several times, each with the homes as they then are. */
  edit(change: (homes: Homes) => void): Promise<void> {
    const edit = async (): Promise<void> => {
      const { _batch, _note } = await this.#readHomes((ledger) => this.#stamps.takeOver(ledger));
      const homes = new Homes(this.periods, _note);
      change(homes);
      const next = { _batch: _batch + 1, _note: homes.encode() };
      if (next._note === _note) return;
      const contested = await this.#stamps.write([this.names.ledger], next);
      return contested.length > 0 ? edit() : this.#learn(next);
    };
    return this.#inTurn(() => this.cluster.persist(edit));
  }

  async check(places: readonly Place[], signal?: AbortSignal): Promise<void> {
    if (places.length === 0) return this.update(signal);
    await this.#vouched(places, [], (indices) => this.#stamps.read(indices, signal));
  }

  async storedBatch(shard: number): Promise<number> {
    await this.update();
    await this.#vouched(this.places, [shard], (indices) => this.#stamps.read(indices));
    const batch = this.#counters.of(`${shard}`);
    // From now on, less than this is a loss.
    await this.#counters.raise(new Map([[`${shard}`, batch]]));
    return batch;
  }

  /** These indices have been given rows, and with that these shards' batches are stored whole. */
  async note(places: readonly Place[], shards: ReadonlyMap<number, number>): Promise<void> {
    const { cluster } = this;
    const counters = await cluster.persist(async () => {
      const stamps = await this.#vouched(places, [...shards.keys()], (indices) =>
        this.#stamps.takeOver(indices),
      );
      // Where another process gets in first, its stamp is as good: it too comes after the rows.
      await this.#stamps.write([...stamps.keys()], { _batch: 1 + Math.max(...stamps.values()) });
      return new Map(Array.from(stamps, ([index, stamp]) => [index, stamp + 1]));
    });
    for (const [shard, batch] of shards) counters.set(`${shard}`, batch);
    await cluster.persist(() => this.#counters.raise(counters));
  }

  async #readHomes(read: ReadStamps): Promise<Stamp> {
    const least = this.#revision;
    const [stamp = null] = await read([this.names.ledger]);
    if (!stamp || stamp._batch < least) throw this.#loss(this.names.ledger, stamp !== null);
    this.#learn(stamp);
    return stamp;
  }

  #learn({ _batch, _note }: Stamp): void {
    if (_batch <= this.#revision) return;
    this.#revision = _batch;
    this.homes = new Homes(this.periods, _note);
  }

  /** Gives the stamp of each index that has not expired, provided that nothing has gone back. */
  async #vouched(
    places: readonly Place[],
    shards: readonly number[],
    read: ReadStamps,
  ): Promise<Map<string, number>> {
    const indices = this.names.of(places);
    if (!(await this.#counters.update([...indices, ...shards.map(String)])))
      throw this.#loss(this.names.ledger, true);
    const expected = indices.map((index) => this.#counters.of(index));
    const vouched = new Map<string, number>();
    for (const [at, stamp] of (await read(indices)).entries()) {
      const index = indices[at] as string;
      if (stamp && stamp._batch >= (expected[at] as number)) vouched.set(index, stamp._batch);
      else {
        await this.update();
        if (!this.hasExpired(places[at] as Place)) throw this.#loss(index, stamp !== null);
      }
    }
    return vouched;
  }

  #loss(index: string, isThere: boolean): RowsLost {
    return new RowsLost(
      `The index ${index} in ${this.cluster.link.name} is ${isThere ? "older than Freshet left it" : "lost"}. ` +
        "Restart Freshet, which then rebuilds the tables from the log",
    );
  }
}

type ReadStamps = (indices: readonly string[]) => Promise<(Stamp | null)[]>;
