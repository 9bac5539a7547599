import type { VNode } from "preact";
import { useLive } from "../client/live.ts";
import type { Answer, Meta, Row } from "../client/shapes.ts";
import { Await, Card, PageHead } from "../parts/card.tsx";
import { chosenDays, PeriodPicker } from "../parts/period.tsx";
import { type Column, Table } from "../parts/table.tsx";
import { t, titled } from "../text/format.ts";
import { plain } from "../text/model.ts";

const REPORTS_MAX = 12;
const ROWS_MAX = 100;

/** The model's own reports, each as a table. */
export function Reports({ meta: { reports } }: { meta: Meta }): VNode | null {
  if (reports.length === 0) return null;
  const days = chosenDays();
  const params = new URLSearchParams({ from: days.from, to: days.to, limit: `${ROWS_MAX}` });
  return (
    <>
      <PageHead title={t("Reports")}>
        <PeriodPicker days={days} />
      </PageHead>
      {reports.slice(0, REPORTS_MAX).map(({ path, description }) => (
        <Card
          key={path}
          title={titled(path.slice("/v1/bi/".length))}
          note={description}
          span={reports.length === 1 ? 12 : 6}
        >
          <Rows path={`${path}?${params}`} />
        </Card>
      ))}
    </>
  );
}

const columnsOf = (first: Row = {}): Column<Row>[] =>
  Object.entries(first).map(([name, value]) => ({
    title: titled(name),
    numeric: typeof value === "number",
    cell: (row) => plain(row[name]),
  }));

const Rows = ({ path }: { path: string }): VNode => (
  <Await loaded={useLive<Answer>(path)}>
    {({ data }) => <Table columns={columnsOf(data[0])} rows={data} />}
  </Await>
);
