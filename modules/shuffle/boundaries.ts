import type { Lookup, Model, Node, Row, TableSpec } from "../model/mod.ts";
import { type Change, type KeyOf, keyOf, type Packing, rowPacking } from "../rows/mod.ts";
import type { State } from "../state/mod.ts";
import { Handover } from "./handover.ts";
import { Placements } from "./placement.ts";
import { type Lane, type Shard, Shuffle } from "./shuffle.ts";

/** Sends a batch's changes to their shards, and gives those that this one has been sent. Call it once in every batch. */
export type Crossing = (changes: readonly Change[]) => Promise<readonly Change[]>;

/** The stage boundaries of one shard. Where rows stay in their shard there is none, and null says so. */
export class Boundaries {
  readonly shuffle: Shuffle;
  readonly placements: Placements;

  constructor(
    model: Model,
    shard: Shard,
    private readonly state: State,
  ) {
    this.shuffle = new Shuffle(shard, state);
    this.placements = new Placements(model);
  }

  /** For one of a step's inputs. */
  into(node: Node, side: number, input: Node, name: string): Crossing | null {
    const by = this.placements.movesInto(node)[side];
    return by ? this.#crossing(input, by, `${name}/${side}`) : null;
  }

  toWriter(table: TableSpec): Crossing | null {
    return this.placements.needsWriter(table) ? this.#crossing(table.node, table.key, table.name) : null;
  }

  toLookups(lookup: Lookup, name: string): Crossing | null {
    return this.placements.isLocal(lookup) ? null : this.#crossing(lookup.dimension, null, name);
  }

  /** With no `by`, every shard is sent every change. */
  #crossing(input: Node, by: readonly string[] | null, name: string): Crossing {
    const rows = rowPacking(Object.keys(input.columns));
    const lane = this.shuffle.lane(changePacking(rows));
    const ownKey = keyOf(input.key);
    const send = sender(lane, by && keyOf(by), ownKey);
    const roams = !input.events && !this.placements.of(input).isFixed;
    const handover = roams ? new Handover(ownKey, rows, `${name}/senders`, this.state) : null;
    return async (changes) => {
      for (const change of changes) send(change);
      const received = lane.received();
      const all = (await handover?.run(received)) ?? received.flatMap(({ items }) => items);
      return input.events ? all : coalesced(all, ownKey);
    };
  }
}

function sender(lane: Lane<Change>, placeOf: KeyOf | null, ownKey: KeyOf): (change: Change) => void {
  if (!placeOf) return (change) => lane.send(null, change);
  // Rows with a null there have nothing in common, so they go by their own keys and spread.
  const addressOf = (row: Row | null): string | null => row && (placeOf(row) ?? ownKey(row) ?? "");
  return (change) => {
    const [from, to] = [addressOf(change.before), addressOf(change.after)];
    if (from === null || to === null || from === to) return lane.send(to ?? from, change);
    lane.send(from, { before: change.before, after: null });
    lane.send(to, { before: null, after: change.after });
  };
}

/** One batch here may hold several of a sender's, and operators take one change for each key. */
function coalesced(changes: readonly Change[], ownKey: KeyOf): Change[] {
  const byKey = new Map<string | null, Change>();
  for (const change of changes) {
    const key = ownKey((change.after ?? change.before) as Row);
    const earlier = byKey.get(key);
    byKey.set(key, earlier ? { before: earlier.before, after: change.after } : change);
  }
  return [...byKey.values()].filter(({ before, after }) => before !== null || after !== null);
}

function changePacking({ pack, unpack }: Packing<Row>): Packing<Change> {
  return {
    pack: ({ before, after }) => [before && pack(before), after && pack(after)],
    unpack: (packed) => {
      const [before, after] = packed as unknown[];
      return { before: before ? unpack(before) : null, after: after ? unpack(after) : null };
    },
  };
}
