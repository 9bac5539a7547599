// The first page of any model but the shop's. It has no date filter, since the rows may be years old.
import type { VNode } from "preact";
import type { Query } from "../../../../modules/model/mod.ts";
import { useLive } from "../client/live.ts";
import type { Answer, Cube, Meta, PageProps } from "../client/shapes.ts";
import { exploreLink, queryPath } from "../explore/query.ts";
import { ResultChart } from "../explore/result-chart.tsx";
import { Await, Card, Empty, PageHead } from "../parts/card.tsx";
import { t, titled } from "../text/format.ts";
import { fieldOf, timeOf } from "../text/model.ts";
import { Reports } from "./reports.tsx";

const CUBES_MAX = 12;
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
  const cubes = meta.cubes.toSorted((a, b) => Number(!timeOf(a)) - Number(!timeOf(b))).slice(0, CUBES_MAX);
  return (
    <>
      <PageHead title={t("Overview")} note={t("All that the warehouse holds, as it arrives")} />
      {cubes.map((cube) => (
        <CubeCard key={cube.name} meta={meta} cube={cube} span={cubes.length === 1 ? 12 : 6} />
      ))}
      <Reports meta={meta} />
    </>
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
  const labels = cube.dimensions.filter(({ type }) => type !== "time");
  const label = labels.find(({ name, type }) => type === "string" && !/[._]id$/.test(name)) ?? labels[0];
  const drawn = [
    cube.measures.findLast(({ aggType, scale }) => aggType === "sum" && scale)?.name ?? `${cube.name}.count`,
  ];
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
      {time && <Trend meta={meta} measures={drawn} time={time} />}
      {!time && label && (
        <Preview meta={meta} query={{ measures: drawn, dimensions: [label.name], limit: 12 }} />
      )}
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
  return <Preview meta={meta} query={{ measures, timeDimensions: [{ dimension: time, granularity }] }} />;
}

function Preview({ meta, query }: { meta: Meta; query: Query }): VNode {
  return (
    <>
      <Await loaded={useLive<Answer>(queryPath(query))}>
        {({ data }) => <ResultChart meta={meta} query={query} rows={data} />}
      </Await>
      <a class="more" href={exploreLink(query)}>
        {t("Open in Explore")}
      </a>
    </>
  );
}
