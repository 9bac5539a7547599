import type { VNode } from "preact";
import { useLive } from "../client/live.ts";
import type { Answer, Figures } from "../client/shapes.ts";
import { Notice } from "../parts/controls.tsx";
import { Change, Tile } from "../parts/tile.tsx";
import { Warnings } from "../parts/warnings.tsx";
import { money, number, t } from "../text/format.ts";
import type { Paths } from "./paths.ts";

export function Headlines({ paths }: { paths: Paths }): VNode {
  const { body, error, pending } = useLive<Answer<Figures>>(paths.overview);
  const before = useLive<Answer<Figures>>(paths.overviewBefore).body?.data[0];
  const now = body?.data[0];
  const count = (figure: string): string => number(now?.[figure] ?? 0);
  const tile = (figure: string, title: string, color: string, note: string): VNode => {
    const format = figure.endsWith("amount") ? money : number;
    const [value, earlier] = [now?.[figure], before?.[figure]];
    return (
      <Tile title={title} value={value === undefined ? value : format(value)} color={color} note={note}>
        <p class="row versus">
          <Change
            now={value ?? 0}
            before={earlier ?? 0}
            better={figure === "refund_amount" ? "less" : "more"}
          />
          {earlier !== undefined && t("vs {0}", format(earlier))}
        </p>
      </Tile>
    );
  };
  return (
    <>
      {error && <Notice tone="bad">{error.message}</Notice>}
      <div class="tiles headlines" aria-busy={pending}>
        {tile("amount", t("Ordered amount"), "blue", t("All orders placed, paid or not"))}
        {tile("paid_amount", t("Paid amount"), "teal", t("Successful payments: {0}", count("payments")))}
        {tile("refund_amount", t("Refund amount"), "coral", t("Refunds requested: {0}", count("refunds")))}
        {tile("orders", t("Orders"), "sky", t("Cancelled ones included"))}
        {tile("visitors", t("Visitors"), "violet", t("Page views: {0}", count("page_views")))}
      </div>
      <Warnings meta={body?.meta} />
    </>
  );
}
