import type { ComponentChildren, VNode } from "preact";
import type { Loaded } from "../client/api.ts";
import { t } from "../text/format.ts";
import { Notice } from "./controls.tsx";

interface CardProps {
  readonly title: string;
  readonly note?: string;
  /** Of the grid's twelve columns. */
  readonly span?: number;
  readonly tools?: ComponentChildren;
  readonly children: ComponentChildren;
}

export const Card = ({ title, note, span = 12, tools, children }: CardProps): VNode => (
  <section class={`card span-${span}`} aria-label={title}>
    <header>
      <div>
        <h2>{title}</h2>
        {note && <p class="note">{note}</p>}
      </div>
      {tools && <div class="row">{tools}</div>}
    </header>
    {children}
  </section>
);

export const Empty = ({ children }: { children?: ComponentChildren }): VNode => (
  <p class="empty">{children ?? t("Nothing in this period")}</p>
);

/** Shows a reply, its error, or a place for it. One that is about to be replaced fades only if that takes a while. */
export function Await<T>({
  loaded,
  children,
}: {
  loaded: Loaded<T>;
  children(body: T): ComponentChildren;
}): VNode {
  const { body, error, pending } = loaded;
  if (error) return <Notice tone="bad">{error.message}</Notice>;
  return (
    <div class={body ? "loaded" : "loaded skeleton"} aria-busy={pending}>
      {body && children(body)}
    </div>
  );
}

export const PageHead = ({
  title,
  note,
  children,
}: Pick<CardProps, "title" | "note"> & { children?: ComponentChildren }): VNode => (
  <header class="page-head">
    <div>
      <h1>{title}</h1>
      <p class="note">{note}</p>
    </div>
    {children}
  </header>
);
