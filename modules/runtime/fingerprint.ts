import { type Columns, inputsOf, type Model, type Node, type Picks } from "../model/mod.ts";
import { hashText } from "../rows/mod.ts";
import { DEAD_LETTERS } from "./dead-letters.ts";

/**
 * Changes with any step, column, key or field of the model's tables. It is stored, so what goes into it
 * must stay as it is. The text of functions is left out, since each runtime rewrites it.
 */
export function fingerprintOf({ nodes, tables }: Model): string {
  const steps = nodes.map((node) => [
    node.kind,
    inputsOf(node).map((input) => nodes.indexOf(input)),
    node.key,
    ownPartOf(node),
  ]);
  const lookups = tables.map(({ name, time, lookups }) => [
    name,
    time,
    lookups.map(({ dimension, on, matching, current, take }) => [
      dimension.name,
      on,
      matching,
      current,
      picked(take),
    ]),
  ]);
  return hashText(JSON.stringify([steps, lookups, DEAD_LETTERS])).toString(16);
}

function ownPartOf(node: Node): unknown {
  switch (node.kind) {
    case "split":
      return [
        node.source.name,
        read(node.source.columns),
        node.source.oneOf,
        node.field,
        node.each,
        read(node.own),
      ];
    case "sourceTable":
      return [
        node.table.source.name,
        node.table.name,
        read(node.table.columns),
        node.table.eventTime,
        node.view,
      ];
    case "select":
      return picked(node.picks);
    case "dedup":
      return [node.orderBy, node.keep];
    case "join":
      return [node.mode, node.on, node.otherOn, picked(node.take)];
    case "table":
      return node.name;
    case "filter":
      return null;
  }
}

function read(columns: Columns): unknown {
  return Object.entries(columns).map(([name, { type, reading }]) => [
    [name, type.kind, type.scale, type.repeats],
    [reading.paths, reading.required, reading.sourceScale, reading.instant],
  ]);
}

function picked(picks: Picks): unknown {
  return Object.entries(picks).map(([name, from]) =>
    typeof from === "string" ? [name, from] : [name, from.type.kind, from.type.scale, from.type.repeats],
  );
}
