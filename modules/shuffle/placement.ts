// Which shard holds each step's rows, and so where they must change shards. It follows from the model alone.
import {
  type ColumnType,
  type DedupNode,
  inputsOf,
  type JoinNode,
  type Lookup,
  type Model,
  type Node,
  type TableSpec,
} from "../model/mod.ts";

export interface Placement {
  /** A row is in the shard of these columns' values, unless one is null. Null if no columns tell. */
  readonly by: readonly string[] | null;
  /** A key stays in one shard for life. */
  readonly isFixed: boolean;
  /** The most boundaries that a record passes on its way here. */
  readonly hops: number;
}

/** By input, the columns that its rows must be sent by. Null if they are in the right shard already. */
export type Moves = readonly (readonly string[] | null)[];

const isSame = (a: Placement["by"], b: readonly string[]): boolean => a?.join() === b.join();
const isWithin = (by: Placement["by"], key: readonly string[]): by is readonly string[] =>
  by?.every((name) => key.includes(name)) ?? false;
const isIdentifier = (type: ColumnType | undefined): boolean =>
  (type?.kind === "id" || type?.kind === "text") && !type.repeats;

export class Placements {
  readonly #placements = new Map<Node, Placement>();
  readonly #moves = new Map<Node, Moves>();

  constructor(private readonly model: Model) {
    for (const node of model.nodes) this.#placements.set(node, this.#place(node));
  }

  /** The most boundaries that a record's effects pass. Its last may be to the table's writer, or as a dimension or a dead letter. */
  get hops(): number {
    return 1 + Math.max(0, ...this.#placements.values().map(({ hops }) => hops));
  }

  of(node: Node): Placement {
    return this.#placements.get(node) as Placement;
  }

  movesInto(node: Node): Moves {
    return this.#moves.get(node) ?? [];
  }

  /** Each row of a table needs one writer. Events have none, since every copy of one is the same. */
  needsWriter({ node }: Pick<TableSpec, "node">): boolean {
    return !node.events && !this.of(node).isFixed;
  }

  /** Whether every fact is in the shard of the row that it looks up, so that no other needs that row. */
  isLocal({ dimension, matching }: Lookup): boolean {
    const finds = (table: TableSpec, lookup: Lookup): boolean =>
      isSame(this.needsWriter(table) ? table.key : this.of(table.node).by, [lookup.on]) &&
      !table.lookups.some(({ take }) => Object.hasOwn(take, lookup.on));
    const isOnIt = (lookup: Lookup): boolean =>
      lookup.dimension === dimension && isSame(lookup.matching, matching);
    return (
      matching.length === 1 &&
      isSame(this.of(dimension).by, matching) &&
      this.model.tables.every((table) => table.lookups.filter(isOnIt).every((lookup) => finds(table, lookup)))
    );
  }

  /** Whether a step's changes only become rows in its own shard, or meet a dedup there that drops a repeat. */
  endsInShard(node: Node): boolean {
    const { nodes, tables } = this.model;
    const isKept = (next: Node): boolean => {
      if (next.kind === "dedup") return node.events && !this.movesInto(next)[0];
      if (next.kind === "table" && this.needsWriter({ node: next })) return false;
      return ["filter", "select", "table"].includes(next.kind) && this.endsInShard(next);
    };
    const isDimension = tables.some(({ lookups }) => lookups.some(({ dimension }) => dimension === node));
    return !isDimension && nodes.filter((next) => inputsOf(next).includes(node)).every(isKept);
  }

  #place(node: Node): Placement {
    switch (node.kind) {
      case "split":
        return { by: null, isFixed: false, hops: 0 };
      case "sourceTable":
        // A row whose key changes goes by way of its old key's shard.
        return { by: node.table.key, isFixed: true, hops: 2 };
      case "filter":
      case "table":
        return this.of(node.input);
      case "select": {
        const input = this.of(node.input);
        const names = Object.keys(node.picks);
        const by = input.by?.map((name) => names.find((output) => node.picks[output] === name));
        return { ...input, by: by?.every((name) => name !== undefined) ? by : null };
      }
      case "aggregate":
        return { by: node.key, isFixed: true, hops: this.of(node.input).hops + 1 };
      case "dedup":
        return this.#placeDedup(node);
      case "join":
        return this.#placeJoin(node);
    }
  }

  #placeDedup(node: DedupNode): Placement {
    const input = this.of(node.input);
    if (isWithin(input.by, node.key)) return { ...input, isFixed: true };
    // Ids alone spread the groups as well, and a later step by one of them then finds its rows in place.
    const ids = node.key.filter((name) => isIdentifier(node.columns[name]));
    const by = ids.length > 0 ? ids : node.key;
    this.#moves.set(node, [by]);
    return { by, isFixed: true, hops: input.hops + 1 };
  }

  #placeJoin(node: JoinNode): Placement {
    const isGather = node.mode === "gather";
    const [parent, child] = isGather ? [node.input, node.other] : [node.other, node.input];
    const [parentKey, reference] = isGather ? [node.on, node.otherOn] : [node.otherOn, node.on];
    const [parents, children] = [this.of(parent), this.of(child)];
    const parentBy = isWithin(parents.by, parentKey) ? parents.by : parentKey;
    const childBy = parentBy.map((name) => reference[parentKey.indexOf(name)] as string);
    const parentMove = isSame(parents.by, parentBy) ? null : parentBy;
    const childMove = isSame(children.by, childBy) ? null : childBy;
    this.#moves.set(node, isGather ? [parentMove, childMove] : [childMove, parentMove]);
    const hops = Math.max(parents.hops + (parentMove ? 1 : 0), children.hops + (childMove ? 1 : 0));
    if (isGather) return { by: parentBy, isFixed: true, hops };
    return {
      by: childBy.some((name) => Object.hasOwn(node.take, name)) ? null : childBy,
      isFixed: childMove ? child.events || isWithin(childBy, child.key) : children.isFixed,
      hops,
    };
  }
}
