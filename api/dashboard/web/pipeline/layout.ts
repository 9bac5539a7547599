// Lays the lineage out in a column for each layer, as a warehouse is drawn on a whiteboard.
import type { Edge, Lineage, Node } from "./catalog.ts";

export const BOX = { width: 236, height: 24 };
const STEP = { x: BOX.width + 64, y: BOX.height + 6 };
const MARGIN = 2;

type Box = Node & { readonly x: number; readonly y: number };

interface Layout {
  readonly width: number;
  readonly height: number;
  readonly boxes: readonly Box[];
  readonly lines: readonly (Edge & { readonly path: string })[];
}

const COLUMNS: readonly ((node: Node) => boolean)[] = [
  ({ kind }) => kind === "source",
  ({ kind }) => kind === "source_table",
  ({ kind, layer }) => kind === "table" && (layer === "dim" || layer === "dwd"),
  ({ kind, layer }) => kind === "table" && layer !== "dim" && layer !== "dwd",
  ({ kind }) => kind === "cube",
  ({ kind }) => kind === "report",
];

export function layOut({ nodes, edges }: Lineage): Layout {
  const columns = COLUMNS.map((holds) => nodes.filter(holds)).filter((column) => column.length > 0);
  const rows = Math.max(...columns.map(({ length }) => length));
  const rowOf = new Map<string, number>();
  /** Each node goes as near as it can to the mean row of its neighbours that have one. */
  const place = (column: readonly Node[]): void => {
    const wishes = column.map(({ id }, at) => {
      const near = edges.flatMap(({ from, to, kind }) =>
        kind === "lookup" || (from !== id && to !== id) ? [] : (rowOf.get(from === id ? to : from) ?? []),
      );
      return { id, wish: near.length > 0 ? near.reduce((sum, row) => sum + row) / near.length : at };
    });
    let free = 0;
    for (const [at, { id, wish }] of wishes.sort((a, b) => a.wish - b.wish).entries()) {
      const row = Math.min(Math.max(free, Math.round(wish)), rows - column.length + at);
      rowOf.set(id, row);
      free = row + 1;
    }
  };
  // The first column of tables sets the order, by name, and the others follow it outwards.
  const anchor = Math.max(
    0,
    columns.findIndex(([node]) => node?.kind === "table"),
  );
  const named = (columns[anchor] ?? []).toSorted(
    (a, b) => b.layer.localeCompare(a.layer) || a.name.localeCompare(b.name),
  );
  for (const [at, { id }] of named.entries()) rowOf.set(id, at + Math.floor((rows - named.length) / 2));
  for (const column of [...columns.slice(0, anchor).reverse(), ...columns.slice(anchor + 1)]) place(column);

  const boxes = columns.flatMap((column, at) =>
    column.map((node) => ({
      ...node,
      x: MARGIN + at * STEP.x,
      y: MARGIN + (rowOf.get(node.id) ?? 0) * STEP.y,
    })),
  );
  const lines = edges.flatMap((edge) => {
    const [from, to] = [edge.from, edge.to].map((end) => boxes.find(({ id }) => id === end));
    return from && to ? { ...edge, path: curve(from, to) } : [];
  });
  return {
    boxes,
    lines,
    width: 2 * MARGIN + (columns.length - 1) * STEP.x + BOX.width,
    height: 2 * MARGIN + rows * STEP.y,
  };
}

/** Within one column, it loops out to the right and back. */
function curve(from: Box, to: Box): string {
  const [startX, startY, endY] = [from.x + BOX.width, from.y + BOX.height / 2, to.y + BOX.height / 2];
  const endX = from.x === to.x ? startX : to.x;
  const bendX = from.x === to.x ? startX + 30 : (startX + endX) / 2;
  return `M${startX} ${startY}C${bendX} ${startY} ${bendX} ${endY} ${endX} ${endY}`;
}
