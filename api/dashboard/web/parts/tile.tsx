import type { ComponentChildren, VNode } from "preact";
import { percent } from "../text/format.ts";

interface TileProps {
  readonly title: string;
  readonly value: string | undefined;
  readonly color: string;
  readonly note?: string;
  readonly children?: ComponentChildren;
}

export function Tile({ title, value = "–", color, note, children }: TileProps): VNode {
  const [whole, cents] = value.split(/(?=\.\d+$)/);
  return (
    <section class={`card tile ${color}`} aria-label={title}>
      <h2 class="key">{title}</h2>
      <strong style={{ "--characters": value.length }}>
        {whole}
        <small>{cents}</small>
      </strong>
      {children}
      <p class="note">{note}</p>
    </section>
  );
}

/** With `better`, a rise or a fall is coloured as good or bad news. */
export function Change({
  now,
  before,
  better,
}: {
  now: number;
  before: number;
  better?: "more" | "less";
}): VNode | null {
  if (before === 0) return null;
  const share = (now - before) / Math.abs(before);
  const tone = !better || share === 0 ? "" : share > 0 === (better === "more") ? "good" : "bad";
  return (
    <span
      class={`badge ${tone}`}
    >{`${["↓ ", "", "↑ "][Math.sign(share) + 1]}${percent(Math.abs(share))}`}</span>
  );
}
