// The ports of a group, in memory. Each keeps its port's promises and no more.
import { Fenced, Unavailable } from "../../modules/links/mod.ts";
import { SHARDS_MAX } from "../../modules/olap/mod.ts";
import { StateLost } from "../../modules/state/mod.ts";
import { times } from "../exactness/random.ts";

const isParcels = (name) => name.startsWith("parcels");
const endsOf = (partitions) => Object.fromEntries(partitions.map(([name, { length }]) => [name, length]));

export class Broker {
  listeners = new Map();

  constructor(
    readonly world,
    readonly shards,
    inputs,
  ) {
    const names = [...times(inputs, (at) => `input/${at}`), ...times(shards, (at) => `parcels/${at}`)];
    this.partitions = new Map(names.map((name) => [name, []]));
    this.tapes = times(shards, () => []);
  }

  get inputs() {
    return [...this.partitions].filter(([name]) => !isParcels(name));
  }

  add(name, entry) {
    return this.partitions
      .get(name)
      .push({ receivedMs: this.world.nowMs, snapshot: null, records: [], rejections: [], ...entry });
  }

  wakeReaders() {
    for (const [listener, process] of this.listeners) if (process.state === "running") listener();
  }

  readerOf(process, partitions) {
    const { world, listeners } = this;
    const read = (from, { bytesMax, until }) => {
      const spans = partitions.map(([name, all]) => {
        const [first, end] = [from[name] ?? 0, until ? (until[name] ?? 0) : all.length];
        const isCut = bytesMax < Infinity && world.random.chance(0.4);
        return [name, all, first, isCut ? world.random.between(Math.min(first, end), end) : end];
      });
      return {
        entries: spans.flatMap(([, all, first, end]) => all.slice(first, end)),
        to: Object.fromEntries(spans.map(([name, , first, end]) => [name, Math.max(first, end)])),
      };
    };
    return {
      read: (from, limits) => world.call(process, () => read(from, limits)),
      end: async () => endsOf(partitions),
      get knownEnd() {
        return endsOf(partitions);
      },
      onAppend(listener) {
        listeners.set(listener, process);
        return () => listeners.delete(listener);
      },
      async close() {},
    };
  }

  logOf(process) {
    const { world, shards, tapes } = this;
    const all = [...this.partitions];
    return {
      readerFor: (shard) =>
        this.readerOf(
          process,
          all.filter(([name]) => name.split("/")[1] % shards === shard),
        ),
      tapeOf: (shard) => ({
        append: (text) =>
          world.persist(process, () => tapes[shard].push({ offset: tapes[shard].length, text }) - 1),
        end: async () => tapes[shard].length,
        read: (from, to) => world.call(process, () => tapes[shard].slice(from, to)),
      }),
      send: async (parcels) => {
        const sends = Array.from(
          Map.groupBy(parcels, ({ to }) => `parcels/${to}`),
          async ([name, own]) => {
            const entry = { parcels: own.map(({ bytes }) => bytes) };
            return [name, await world.persist(process, () => this.add(name, entry))];
          },
        );
        return Object.fromEntries(await Promise.all(sends));
      },
      parcelsEnd: async () => endsOf(all.filter(([name]) => isParcels(name))),
      withoutParcels: (position) =>
        Object.fromEntries(Object.entries(position).filter(([name]) => !isParcels(name))),
    };
  }
}

export class Stores {
  /** By shard. A commit replaces a hash and never alters one, so a copy of this is a backup. */
  hashes = new Map();
  board = {};

  constructor(readonly world) {}

  storesOf(process) {
    const call = (effect) => this.world.call(process, effect);
    const claim = async (shard, epoch) => {
      let own = null;
      const replace = (values) => {
        if (this.hashes.get(shard)?.epoch > epoch) throw new Fenced("Taken over");
        own = { epoch, values };
        this.hashes.set(shard, own);
      };
      const checked = (effect) =>
        call(() => {
          const found = this.hashes.get(shard);
          if (found !== own) throw found?.epoch > epoch ? new Fenced("Taken over") : new StateLost("Lost");
          return effect(found.values);
        });
      const pairsOf = ({ space, keys, values }) =>
        keys.map((key, at) => [`${space}\0${key}`, values[at] ?? undefined]);
      await call(() => replace(this.hashes.get(shard)?.values ?? new Map()));
      return {
        read: (space, keys) => checked((values) => keys.map((key) => values.get(`${space}\0${key}`))),
        commit: (writes) => checked((values) => replace(new Map([...values, ...writes.flatMap(pairsOf)]))),
        clear: () => call(() => replace(new Map())),
        async close() {},
      };
    };
    const post = (texts) =>
      call(() => {
        if (this.world.random.chance(0.05)) throw new Unavailable("Down");
        this.board = { ...this.board, ...Object.fromEntries(texts) };
        return this.board;
      });
    return { claim, post, notes: { async append() {} } };
  }
}

const TESTS = {
  and: (row, { all }) => all.every((part) => holds(row, part)),
  or: (row, { all }) => all.some((part) => holds(row, part)),
  in: (row, { of, values }) => values.includes(row[of]),
};
const holds = (row, condition) => TESTS[condition.test](row, condition);

export class Tables {
  /** By table and key: the row of the greatest version, or its tombstone. */
  #versions = new Map();
  #storedBatches = [];

  constructor(readonly world) {}

  rowsOf(name, test = () => true) {
    return [...(this.#versions.get(name)?.values() ?? [])].filter(test).flatMap(({ row }) => row ?? []);
  }

  writerOf(process, shard) {
    const { world } = this;
    let written = Promise.resolve();
    const write = async (batch, tables) => {
      const version = batch * SHARDS_MAX + shard;
      await Promise.all(tables.map((changes) => world.persist(process, () => this.#store(version, changes))));
      await world.call(process, () => {
        this.#storedBatches[shard] = Math.max(batch, this.#storedBatches[shard] ?? 0);
      });
    };
    const isOwn = ({ version }) => version % SHARDS_MAX === shard;
    return {
      storedBatch: this.#storedBatches[shard] ?? 0,
      write(batch, tables) {
        written = written.then(() => write(batch, tables));
        return written;
      },
      query: ({ table, where }) =>
        world.call(process, () => this.rowsOf(table.name, isOwn).filter((row) => holds(row, where))),
      close() {},
    };
  }

  #store(version, { table, changes }) {
    const versions = this.#versions.getOrInsert(table.name, new Map());
    for (const { before, after } of changes) {
      const key = table.key.map((name) => (after ?? before)[name]).join();
      if (version >= (versions.get(key)?.version ?? 0)) versions.set(key, { version, row: after });
    }
  }
}
