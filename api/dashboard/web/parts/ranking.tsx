import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../text/format.ts";
import { Empty } from "./card.tsx";

const SHOWN_AT_FIRST = 8;

export interface Ranked {
  readonly name: string;
  readonly value: number;
  readonly text: string;
  readonly aside?: string;
}

/** Rows keep their places and change their contents, so bars glide when the order changes. */
export function Ranking({ entries, color }: { entries: readonly Ranked[]; color: string }): VNode {
  const [isOpen, setOpen] = useState(false);
  if (entries.length === 0) return <Empty />;
  const most = Math.max(...entries.map(({ value }) => value)) || 1;
  return (
    <>
      <ol class={`ranking ${color}`}>
        {entries.slice(0, isOpen ? undefined : SHOWN_AT_FIRST).map(({ name, value, text, aside }, at) => (
          <li key={at}>
            <span class="name" title={name}>
              {name}
            </span>
            <span class="note">{aside}</span>
            <b>{text}</b>
            <Bar share={value / most} />
          </li>
        ))}
      </ol>
      {entries.length > SHOWN_AT_FIRST && (
        <button type="button" class="more" onClick={() => setOpen(!isOpen)}>
          {isOpen ? t("Show fewer") : t("Show all {0}", entries.length)}
        </button>
      )}
    </>
  );
}

export const Bar = ({ share }: { share: number }): VNode => (
  <span class="bar">
    <i style={{ width: `${100 * Math.max(0, share)}%` }} />
  </span>
);
