import { KeepOne, Reconciler, Summary } from "../dedup/mod.ts";
import { copiedParents, foundParents, Gather, Join } from "../joins/mod.ts";
import { type Decoded, filterStep, type NarrowStep, selectStep } from "../layering/mod.ts";
import { inputsOf, type JoinNode, type Model, type Node, type SourceTableSpec } from "../model/mod.ts";
import { sweepsOf } from "../retention/mod.ts";
import type { Change, Environment, Finder } from "../rows/mod.ts";
import type { Boundaries, Crossing } from "../shuffle/mod.ts";
import type { State, Sweep } from "../state/mod.ts";
import { SourceLanes } from "./source-lanes.ts";

/** Each step's changes in one batch. A step that is not here had none. */
export type Flow = Map<Node, readonly Change[]>;

/** Takes the changes of each of its node's inputs. */
type Operator = (
  input: readonly Change[],
  other: readonly Change[],
) => readonly Change[] | Promise<readonly Change[]>;

const nameOf = ({ kind }: Node, at: number): string => `${kind}${at}`;
const concatenated = <T>(lists: readonly T[][]): T[] => ([] as T[]).concat(...lists);

/** The model's graph as operators, up to each table's lookups. In a shard, some take their input from a boundary. */
export class Dataflow {
  readonly #joins = new Map<Node, Join | Gather>();
  readonly #dedups = new Map<Node, KeepOne>();
  readonly #reconcilers = new Map<SourceTableSpec, Reconciler>();
  readonly #operators = new Map<Node, Operator>();
  /** The steps behind a boundary, which may have been sent changes when their inputs here have none. */
  readonly #receivers = new Set<Node>();
  readonly #sourceLanes = new Map<SourceTableSpec, SourceLanes>();
  /** For the steps whose rows can be found again by key, so that a join need not keep a copy of them. */
  readonly #finders = new Map<Node, Finder | null>();

  constructor(
    private readonly model: Model,
    state: State,
    private readonly environment: Environment,
    private readonly boundaries: Boundaries | null,
  ) {
    const views = model.nodes.filter((node) => node.kind === "sourceTable");
    for (const [table, nodes] of Map.groupBy(views, (node) => node.table)) {
      const reconciler = new Reconciler(table, nodes, state);
      this.#reconcilers.set(table, reconciler);
      if (boundaries) this.#sourceLanes.set(table, new SourceLanes(table, boundaries.shuffle));
      for (const node of nodes) this.#finders.set(node, reconciler.finder(node));
    }
    model.nodes.forEach((node, at) => {
      const operator = this.#operatorFor(node, nameOf(node, at), state, environment);
      if (operator) this.#operators.set(node, operator);
    });
  }

  /** How many rows have no partner yet, if this step is a join. */
  waitingAt(node: Node): number[] {
    const join = this.#joins.get(node);
    return join instanceof Join ? [join.waiting] : [];
  }

  /** What frees the state that only rows before these horizons depend on. */
  sweeps(horizons: ReadonlyMap<string, number>): Sweep[] {
    const { model, boundaries, environment } = this;
    const keepers = { reconcilers: this.#reconcilers, dedups: this.#dedups, joins: this.#joins };
    if (!boundaries) return sweepsOf(model, horizons, keepers, environment.calendar);
    // Old changes may still be on their way from other shards, and a replay must send the same parcels whether or not
    // a sweep came before. So a shard frees only dedups of events, which come in any order, that no parcel depends on.
    const spaces = model.nodes.flatMap((node, at) =>
      node.kind === "dedup" && node.input.events && boundaries.placements.endsInShard(node)
        ? nameOf(node, at)
        : [],
    );
    return sweepsOf(model, horizons, { ...keepers, reconcilers: new Map() }, environment.calendar).filter(
      ({ space }) => spaces.includes(space),
    );
  }

  async run(batch: readonly Decoded[]): Promise<Flow> {
    const flow: Flow = new Map();
    for (const split of new Set(batch.flatMap((decoded) => [...decoded.events.keys()]))) {
      flow.set(split, concatenated(batch.map((decoded) => decoded.events.get(split) ?? [])));
    }
    for (const [table, reconciler] of this.#reconcilers) {
      const inputs = batch.flatMap((decoded) => decoded.tables.get(table) ?? []);
      const read = {
        steps: concatenated(inputs.map(({ steps }) => steps)),
        markers: inputs.flatMap(({ markers }) => markers),
      };
      const lanes = this.#sourceLanes.get(table);
      const input = lanes?.cross(read) ?? read;
      if (input.steps.length + input.markers.length === 0) continue;
      for (const [node, changes] of await reconciler.run(input, lanes?.send)) flow.set(node, changes);
    }
    for (const [node, operator] of this.#operators) {
      const [input = [], other = []] = inputsOf(node).map((from) => flow.get(from));
      if (input.length + other.length > 0 || this.#receivers.has(node))
        flow.set(node, await operator(input, other));
    }
    return flow;
  }

  #operatorFor(node: Node, name: string, state: State, environment: Environment): Operator | null {
    switch (node.kind) {
      case "filter":
        return this.#narrow(node, filterStep(node, environment));
      case "select":
        return this.#narrow(node, selectStep(node.picks, environment));
      case "table":
        return this.#narrow(node, { run: (changes) => changes, finder: (find) => find });
      case "dedup": {
        const keepOne = new KeepOne(node, name, state);
        this.#dedups.set(node, keepOne);
        const [cross] = this.#crossings(node, name);
        return async (changes) => keepOne.run(cross ? await cross(keepOne.contenders(changes)) : changes);
      }
      case "aggregate": {
        const summary = new Summary(node, name, state, environment);
        const lane = this.boundaries?.shuffle.lane(summary.tallyPacking);
        if (!lane) return (changes) => summary.run(summary.tally(changes));
        this.#receivers.add(node);
        return (changes) => {
          for (const tally of summary.tally(changes)) lane.send(tally.key, tally);
          return summary.run(lane.received().flatMap(({ items }) => items));
        };
      }
      case "join":
        return this.#join(node, name, state, environment);
      default:
        return null;
    }
  }

  #crossings(node: Node, name: string): (Crossing | null)[] {
    const crossings = inputsOf(node).map(
      (input, side) => this.boundaries?.into(node, side, input, name) ?? null,
    );
    if (crossings.some(Boolean)) this.#receivers.add(node);
    return crossings;
  }

  #narrow(node: Node & { readonly input: Node }, step: NarrowStep): Operator {
    const findInput = this.#finders.get(node.input);
    if (findInput) this.#finders.set(node, step.finder(findInput));
    return step.run;
  }

  #join(node: JoinNode, name: string, state: State, environment: Environment): Operator {
    const [crossInput, crossOther] = this.#crossings(node, name);
    const [parent, isSent] = node.mode === "gather" ? [node.input, crossInput] : [node.other, crossOther];
    const find = !isSent && this.#finders.get(parent);
    const parents = find ? foundParents(find) : copiedParents(parent, `${name}/parents`, state);
    const operator = new (node.mode === "gather" ? Gather : Join)(node, parents, name, state, environment);
    this.#joins.set(node, operator);
    if (operator instanceof Gather) this.#finders.set(node, operator.find);
    return async (input, other) =>
      operator.run((await crossInput?.(input)) ?? input, (await crossOther?.(other)) ?? other);
  }
}
