import { z } from "zod";
import { fullNameOf, type Model, type Node, type Picks, type TableSpec } from "../model/mod.ts";

export const STAGE = z.object({
  number: z.number(),
  key: z.array(z.string()).readonly().nullable().describe("What its state is kept by. Null if it keeps none"),
  inputs: z.array(z.string()),
  steps: z.array(z.string()),
  tables: z.array(z.string()),
});

export type Stage = z.infer<typeof STAGE>;

/** Where a step's rows are. */
interface Place {
  readonly stage: Stage;
  /** The number of the step that gives them, or 0 for the stage's input. */
  readonly step: number;
  /** What the stage's key is called in them, or null if they have lost it. */
  readonly keyedBy: readonly string[] | null;
}

const VIEWS = {
  current: "reconcile changes into the rows that exist",
  keepDeleted: "reconcile changes into rows, deleted or not",
  history: "reconcile changes into versions",
};
const JOINS = { inner: "join", left: "left join", gather: "gather" };

/** Steps that look at one row, or at the rows of the key that they already have, fuse. A change of key begins a stage. */
export function stagesOf(models: readonly Model[]): Stage[] {
  const stages: Stage[] = [];
  const places = new Map<Node, Place>();
  const readers = new Map<unknown, Place>();

  const begin = (key: Stage["key"], input: string): Place => {
    const stage = { number: stages.length + 1, key, inputs: [input], steps: [], tables: [] };
    stages.push(stage);
    return { stage, step: 0, keyedBy: key };
  };
  const keyed = (place: Place, key: readonly string[]): Place =>
    place.keyedBy?.join() === key.join() ? place : begin(key, nameOf(place));

  function place(node: Node): Place {
    if (node.kind === "split") {
      const reader = readers.getOrInsertComputed(node.source, () => begin(null, node.source.name));
      return then(
        reader,
        node.field === null ? "take each record" : `split off ${node.each ? "each of " : ""}${node.field}`,
      );
    }
    if (node.kind === "sourceTable") {
      const reader = readers.getOrInsertComputed(node.table, () =>
        begin(node.table.key, fullNameOf(node.table)),
      );
      return then(reader, VIEWS[node.view]);
    }
    const input = places.get(node.input) as Place;
    if (node.kind === "table") return input;
    if (node.kind === "filter") return then(input, "filter");
    if (node.kind === "select")
      return { ...then(input, selection(node.picks)), keyedBy: renamed(input.keyedBy, node.picks) };
    if (node.kind !== "join")
      return then(
        keyed(input, node.key),
        node.kind === "dedup" ? `keep the ${node.keep} by ${list(node.orderBy)}` : "aggregate",
      );
    const [own, other] = [keyed(input, node.on), nameOf(places.get(node.other) as Place)];
    if (!own.stage.inputs.includes(other)) own.stage.inputs.push(other);
    return then(
      own,
      `${JOINS[node.mode]} ${other} on ${list(node.otherOn)}, for ${list(Object.keys(node.take))}`,
    );
  }

  for (const { nodes, tables } of models) {
    for (const node of nodes) {
      const rows = place(node);
      places.set(node, rows);
      for (const table of tables) if (table.node === node) store(table, rows);
    }
  }
  return stages;
}

/** Every process has every dimension, so a lookup needs no change of key. */
function store({ name, lookups }: TableSpec, rows: Place): void {
  const steps = lookups.map(
    ({ dimension, on, current, take }) =>
      `look up ${on} in ${dimension.name}${current ? " as it is now" : ""}, for ${list(Object.keys(take))}`,
  );
  [...steps, `store ${name}`].reduce(then, rows).stage.tables.push(name);
}

function then(place: Place, text: string): Place {
  const { steps } = place.stage;
  const branch = place.step === steps.length || place.step === 0 ? "" : `after step ${place.step}: `;
  return { ...place, step: steps.push(branch + text) };
}

const nameOf = ({ stage, step }: Place): string => `stage ${stage.number} step ${step}`;
const list = (names: readonly string[]): string => names.join(", ");

function selection(picks: Picks): string {
  const computed = Object.keys(picks).filter((name) => typeof picks[name] !== "string");
  return `select ${Object.keys(picks).length} columns${computed.length > 0 ? `, computing ${list(computed)}` : ""}`;
}

function renamed(key: Place["keyedBy"], picks: Picks): Place["keyedBy"] {
  const names = key?.map((column) => Object.keys(picks).find((name) => picks[name] === column));
  return names?.every((name) => name !== undefined) ? names : null;
}
