import type { VNode } from "preact";
import { type Loaded, useCall } from "../client/api.ts";
import { linkTo } from "../client/route.ts";
import type { Answer, Check, Row, Status } from "../client/shapes.ts";
import { Await, Card, Empty } from "../parts/card.tsx";
import { type Column, Table } from "../parts/table.tsx";
import { number, t, time, titled } from "../text/format.ts";
import { plain } from "../text/model.ts";
import { type Catalog, type CatalogTable, LAYER_COLORS } from "./catalog.ts";

const TONES: Record<Check["state"], string> = {
  failing: "bad",
  error: "bad",
  suspect: "warn",
  passing: "good",
  pending: "",
};
const LETTERS_SHOWN = 50;

export function Checks({ checks }: { checks: readonly Check[] }): VNode | null {
  if (checks.length === 0) return null;
  // Rows in flight make a check suspect for a moment, which is no reason to move it.
  const ordered = checks.toSorted(
    (a, b) => Number(TONES[b.state] === "bad") - Number(TONES[a.state] === "bad"),
  );
  const passing = checks.filter(({ state }) => state === "passing").length;
  return (
    <Card title={t("Quality checks")} note={t("{0} of {1} pass", passing, checks.length)}>
      <ul class="checks">
        {ordered.map(({ name, kind, description, state, message, examples }) => (
          <li key={name} title={`${titled(kind)}: ${description}. ${message}`}>
            <span>{titled(name)}</span>
            <span class={`badge dotted ${TONES[state]}`}>{titled(state)}</span>
            {TONES[state] === "bad" && (
              <p class="note">
                {[
                  message,
                  ...(examples.length > 0
                    ? [t("For example: {0}", examples.map(({ key }) => key).join(", "))]
                    : []),
                ].join(". ")}
              </p>
            )}
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function DeadLetters({ count }: { count: number | null }): VNode {
  const letters = useCall<Answer>(`/v1/dead-letters?limit=${LETTERS_SHOWN}`, count);
  const columns: Column<Row>[] = [
    { title: t("Time"), cell: ({ received }) => time(plain(received)) },
    { title: t("Source"), cell: ({ source }) => plain(source) },
    { title: t("Reason"), cell: ({ reason }) => <p class="wrapped">{plain(reason)}</p> },
  ];
  return (
    <Card title={t("Dead letters")} note={t("Mend the cause, then run freshet dead-letters --replay")}>
      {letters.error?.code === "insufficient_scope" ? (
        <Empty>{t("Only a token with the scope admin may read them")}</Empty>
      ) : (
        <Await loaded={letters}>{({ data }) => <Table columns={columns} rows={data} pageSize={5} />}</Await>
      )}
    </Card>
  );
}

interface TablesProps {
  readonly catalog: Loaded<Catalog>;
  readonly status: Status;
  rateOf(id: string): number;
}

export function Tables({ catalog, status, rateOf }: TablesProps): VNode {
  const link = ({ name, layer }: CatalogTable): VNode => (
    <a class={`key ${LAYER_COLORS[layer]}`} href={linkTo("pipeline", { node: `table:${name}` })}>
      {name}
    </a>
  );
  const columns: Column<CatalogTable>[] = [
    { title: t("Table"), cell: link },
    { title: t("Grain"), cell: ({ grain }) => <span class="note">{grain}</span> },
    { title: t("Row count"), numeric: true, cell: ({ rows }) => number(rows ?? 0) },
    { title: t("Writes a second"), numeric: true, cell: ({ name }) => number(rateOf(`table:${name}`), 1) },
    { title: t("Waiting joins"), numeric: true, cell: ({ name }) => plain(status.waiting_join_rows[name]) },
    {
      title: t("Last write"),
      numeric: true,
      cell: ({ name }) => time(plain(status.tables[name]?.written_at)),
    },
  ];
  return (
    <Card title={t("Tables")}>
      <Await loaded={catalog}>
        {({ tables }) => (
          <Table columns={columns} rows={tables.toSorted((a, b) => Number(b.rows) - Number(a.rows))} />
        )}
      </Await>
    </Card>
  );
}
