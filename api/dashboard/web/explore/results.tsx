import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { request } from "../client/api.ts";
import { useLive } from "../client/live.ts";
import { change, route } from "../client/route.ts";
import type { Answer, Row } from "../client/shapes.ts";
import { Await, Card, Empty } from "../parts/card.tsx";
import { Code, Form, Tabs } from "../parts/controls.tsx";
import { Icon } from "../parts/icon.tsx";
import { Warnings } from "../parts/warnings.tsx";
import { curl } from "../text/curl.ts";
import { number, t, titled } from "../text/format.ts";
import { fieldOf } from "../text/model.ts";
import type { Exploring } from "./explore.tsx";
import { Plan } from "./plan.tsx";
import { detailOf, exploreLink, keysOf, type Query, queryPath, stepsDown } from "./query.ts";
import { ResultChart, usualShape } from "./result-chart.tsx";
import { ResultTable } from "./result-table.tsx";

const ROWS_MAX = { grouped: 5000, detail: 500 };

async function download(query: Query, name: string): Promise<void> {
  const response = await request("/v1/query?format=csv", { method: "POST", body: JSON.stringify(query) });
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: `${name}.csv` }).click();
  URL.revokeObjectURL(href);
}

export function Results(exploring: Exploring): VNode {
  const { meta, cube, query } = exploring;
  const [panel, setPanel] = useState("");
  const panels = Object.entries({ curl: t("Copy as curl"), plan: t("Plan"), link: t("Share") });
  const shapes = Object.entries({ line: t("Lines"), bar: t("Bars") });
  const isAsking = [...keysOf(query), ...(query.measures ?? [])].length > 0;
  const tools = (
    <>
      {!query.ungrouped && (
        <Tabs
          label={t("Chart")}
          options={shapes}
          value={route.value.params.chart ?? usualShape(meta, query)}
          onChange={(chart) => change({ chart })}
        />
      )}
      <Tabs
        label={t("Query")}
        options={panels}
        value={panel}
        onChange={(own) => setPanel(own === panel ? "" : own)}
      />
      {query.ungrouped ? (
        <a
          class="button"
          href={exploreLink({
            ...query,
            dimensions: [],
            measures: [`${cube.name}.count`],
            order: undefined,
            ungrouped: undefined,
          })}
        >
          {t("Totals")}
        </a>
      ) : (
        <a class="button" href={exploreLink(detailOf(cube, query))}>
          {t("Detail rows")}
        </a>
      )}
      <Form onSubmit={() => download(query, cube.name)}>
        <button type="submit">
          <Icon name="download" />
          CSV
        </button>
      </Form>
    </>
  );
  return (
    <Card title={titled(cube.name)} span={9} tools={isAsking && tools}>
      {panel === "curl" && <Code text={curl("/v1/query", JSON.stringify(query))} />}
      {panel === "link" && <Code text={location.href} />}
      {panel === "plan" && <Plan query={query} />}
      {isAsking ? <Outcome {...exploring} /> : <Empty>{t("Add a measure or a dimension")}</Empty>}
    </Card>
  );
}

function Outcome({ meta, cube, query: asked, ask }: Exploring): VNode {
  const rowsMax = asked.ungrouped ? ROWS_MAX.detail : ROWS_MAX.grouped;
  // One more than is shown tells whether there are more.
  const loaded = useLive<Answer>(
    queryPath({ ...asked, limit: Math.min(asked.limit ?? Infinity, rowsMax + 1) }),
  );
  // Until the new answer comes, the old one is drawn by its own query.
  const answered = useRef(asked);
  if (!loaded.pending) answered.current = asked;
  const query = answered.current;
  const waysDown = (row: Row): [string, Query][] => [
    ...stepsDown(cube, query, row).map(({ to, query }): [string, Query] => [
      `↓ ${fieldOf(meta, to).title.replace(/.* · /, "")}`,
      query,
    ]),
    [t("Rows"), detailOf(cube, query, row)],
  ];
  const links = (row: Row): VNode[] =>
    waysDown(row).map(([label, down]) => (
      <a key={label} class="step" href={exploreLink(down)}>
        {label}
      </a>
    ));
  return (
    <Await loaded={loaded}>
      {({ data, meta: about }) => (
        <>
          <Warnings meta={about} />
          <ResultChart
            meta={meta}
            query={query}
            rows={data}
            shape={route.value.params.chart}
            onPick={(row) => ask(waysDown(row)[0]?.[1] ?? query)}
          />
          <ResultTable
            meta={meta}
            query={query}
            rows={data.slice(0, rowsMax)}
            ask={ask}
            extra={query.ungrouped ? [] : [{ title: t("Drill down"), numeric: true, cell: links }]}
          />
          {data.length > rowsMax && (
            <p class="note">{t("These are the first {0} rows. The CSV has them all.", number(rowsMax))}</p>
          )}
        </>
      )}
    </Await>
  );
}
