import type { VNode } from "preact";
import { minute, timezone } from "../client/clock.ts";

import { useLive } from "../client/live.ts";
import { change } from "../client/route.ts";
import type { Answer, Figures } from "../client/shapes.ts";
import { Await, Card } from "../parts/card.tsx";
import { Chart, type Series } from "../parts/chart.tsx";
import { Tabs } from "../parts/controls.tsx";
import { money, number, t } from "../text/format.ts";
import type { Paths } from "./paths.ts";

type Hour = Figures & { hour: string };
type Curve = readonly [figure: string, name: string, color: string];

/** Longer periods are drawn by the day. */
const HOURLY_DAYS_MAX = 7;

/** The first of each tab's curves is also drawn for the period before. */
const tabs = (): [label: string, first: Curve, ...others: Curve[]][] => [
  [t("Amounts"), ["amount", t("Ordered amount"), "blue"], ["paid_amount", t("Paid amount"), "teal"]],
  [t("Orders"), ["orders", t("Orders"), "sky"], ["payments", t("Payments"), "teal"]],
  [t("Visitors"), ["visitors", t("Visitors"), "violet"]],
  [t("Carts and reviews"), ["carts", t("Carts"), "amber"], ["comments", t("Reviews"), "pink"]],
];

export function Curves({ paths, curve }: { paths: Paths; curve: string }): VNode {
  const hours = useLive<Answer<Hour>>(paths.hourly);
  const hoursBefore = useLive<Answer<Hour>>(paths.hourlyBefore).body?.data ?? [];
  // By the answer, which may still be that of the period chosen before.
  const length = Math.round((hours.body?.data.length ?? 24) / 24);
  const isHourly = length <= HOURLY_DAYS_MAX;
  const title = isHourly ? t("Hour by hour") : t("Day by day");
  const [, first, ...others] =
    tabs().find(([, [figure]]) => figure === curve) ?? (tabs()[0] as [string, Curve]);
  const pointsOf = (rows: readonly Hour[]): Map<string, Hour[]> =>
    Map.groupBy(rows, ({ hour }) => hour.slice(0, isHourly ? 16 : 10));
  const seriesOf = (rows: readonly Hour[], [figure, name, color]: Curve, shape: Series["shape"]): Series => ({
    name,
    color,
    shape,
    format: figure.endsWith("amount") ? money : number,
    // What is yet to come is left blank, and not drawn as a fall to zero.
    values: Array.from(pointsOf(rows), ([start, own]) =>
      start > minute.value ? null : own.reduce((sum, row) => sum + (row[figure] ?? 0), 0),
    ),
  });
  const earlier = length === 1 ? t("{0}, day before", first[1]) : t("{0}, period before", first[1]);
  const options = tabs().map(([label, [figure]]) => [figure, label] as const);
  return (
    <Card
      title={title}
      note={
        first[0] === "visitors"
          ? t("A device counts once a day, in its first hour")
          : t("Times are in {0}", timezone.value)
      }
      span={8}
      tools={
        <Tabs label={title} options={options} value={first[0]} onChange={(own) => change({ curve: own })} />
      }
    >
      <Await loaded={hours}>
        {({ data }) => (
          <Chart
            title={title}
            labels={[...pointsOf(data).keys()].map((start) =>
              start.slice(length === 1 ? 11 : 5).replace("T", " "),
            )}
            series={[
              seriesOf(data, first, "area"),
              ...others.map((other) => seriesOf(data, other, "line")),
              seriesOf(hoursBefore, [first[0], earlier, "slate"], "dashed"),
            ]}
          />
        )}
      </Await>
    </Card>
  );
}
