// The first page of any model but the shop's. It has no date filter, since the rows may be years old.
import type { VNode } from "preact";
import { useLive } from "../client/live.ts";
import type { Answer, Cube, Meta, PageProps, Row } from "../client/shapes.ts";
import { exploreLink, firstQuery, type Query, queryPath } from "../explore/query.ts";
import { ResultChart } from "../explore/result-chart.tsx";
import { Await, Card, Empty, PageHead } from "../parts/card.tsx";
import { type Ranked, Ranking } from "../parts/ranking.tsx";
import { t, titled } from "../text/format.ts";
import { fieldOf, timeOf } from "../text/model.ts";
import { Reports } from "./reports.tsx";

/** With the reports, these keep within the paths that one stream may follow. */
const CUBES_MAX = 11;
const BREAKDOWNS_MAX = 3;
const FIGURES_MAX = 4;
/** The grain that gives a readable curve over at least so many days. */
const GRAINS = [
  [2000, "quarter"],
  [400, "month"],
  [100, "week"],
  [3, "day"],
  [0, "hour"],
] as const;

export function Home({ meta }: PageProps): VNode {
  const [first, ...others] = meta.cubes
    .toSorted((a, b) => Number(!timeOf(a)) - Number(!timeOf(b)))
    .slice(0, CUBES_MAX);
  return (
    <>
      <PageHead title={t("Overview")} note={t("All that the warehouse holds, as it arrives")} />
      {first && <CubeCard meta={meta} cube={first} span={12} />}
      {first &&
        labelsOf(first)
          .slice(0, BREAKDOWNS_MAX)
          .map((label) => (
            <Breakdown key={label} meta={meta} measure={chiefMeasureOf(first)} label={label} />
          ))}
      {others.map((cube) => (
        <CubeCard key={cube.name} meta={meta} cube={cube} span={6} />
      ))}
      <Reports meta={meta} />
    </>
  );
}

/** The dimensions that are likely to read well as the names of bars. */
const labelsOf = ({ dimensions }: Cube): string[] =>
  dimensions.flatMap(({ name, type }) => (type === "string" && !/[._]id$/.test(name) ? name : []));

/** A sum with decimal places is probably money, and the last is often the total. */
const chiefMeasureOf = ({ name, measures }: Cube): string =>
  measures.findLast(({ aggType, scale }) => aggType === "sum" && scale)?.name ?? `${name}.count`;

function Breakdown({ meta, measure, label }: { meta: Meta; measure: string; label: string }): VNode {
  const [figure, by] = [fieldOf(meta, measure), fieldOf(meta, label)];
  const entryOf = (row: Row): Ranked => ({
    name: by.format(row[label]),
    value: Number(row[measure]),
    text: figure.format(row[measure]),
  });
  return (
    <Card title={by.title} note={figure.title} span={4}>
      <Await loaded={useLive<Answer>(queryPath({ measures: [measure], dimensions: [label], limit: 20 }))}>
        {({ data }) => <Ranking color="teal" entries={data.map(entryOf)} />}
      </Await>
    </Card>
  );
}

function CubeCard({ meta, cube, span }: { meta: Meta; cube: Cube; span: number }): VNode {
  // Running totals and closing values need a grain.
  const measures = cube.measures
    .filter(({ aggType = "" }) => !/running|closing/.test(aggType))
    .slice(0, FIGURES_MAX)
    .map(({ name }) => name);
  const totals = useLive<Answer>(queryPath({ measures }));
  const time = timeOf(cube);
  return (
    <Card title={titled(cube.name)} note={cube.description} span={span}>
      <Await loaded={totals}>
        {({ data: [row] }) => (
          <dl class="figures">
            {measures
              .map((name) => fieldOf(meta, name))
              .map(({ name, title, format }) => (
                <div key={name}>
                  <dt class="note">{title}</dt>
                  <dd>{format(row?.[name])}</dd>
                </div>
              ))}
          </dl>
        )}
      </Await>
      {time && <Trend meta={meta} measures={[chiefMeasureOf(cube)]} time={time} />}
      <a class="more" href={exploreLink(firstQuery(cube))}>
        {t("Open in Explore")}
      </a>
    </Card>
  );
}

/** The earliest or latest time: NaN with no rows, and undefined until it is known. */
function useEnd(time: string, direction: "asc" | "desc"): number | undefined {
  const { body } = useLive<Answer>(
    queryPath({ dimensions: [time], ungrouped: true, order: { [time]: direction }, limit: 1 }),
  );
  return body && Date.parse(String(body.data[0]?.[time]));
}

function Trend({ meta, measures, time }: { meta: Meta; measures: string[]; time: string }): VNode {
  const [first, last] = [useEnd(time, "asc"), useEnd(time, "desc")];
  if (first === undefined || last === undefined) return <div class="loaded skeleton" />;
  const [, granularity] = GRAINS.find(([days]) => last - first >= days * 86_400_000) ?? [];
  if (!granularity) return <Empty>{t("No rows yet")}</Empty>;
  return <Bars meta={meta} query={{ measures, timeDimensions: [{ dimension: time, granularity }] }} />;
}

const Bars = ({ meta, query }: { meta: Meta; query: Query }): VNode => (
  <Await loaded={useLive<Answer>(queryPath(query))}>
    {({ data }) => <ResultChart meta={meta} query={query} rows={data} shape="bar" />}
  </Await>
);
