import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Await, Card } from "../parts/card.tsx";
import { Tabs } from "../parts/controls.tsx";
import { type Column, Table } from "../parts/table.tsx";
import { t, time } from "../text/format.ts";
import { plain } from "../text/model.ts";
import { useRisk } from "./edits.ts";
import { type Entry, listTitle, type Rule } from "./lists.ts";
import { UserLink } from "./user.tsx";

interface Audited {
  readonly at: string;
  readonly by: string | null;
  readonly action: "put" | "delete";
  readonly kind: "rules" | "blacklist" | "cleared";
  readonly target: string;
  readonly reason: string | null;
  readonly value: Rule["default"] | null;
}

function deedOf({ kind, action, value }: Audited): string {
  if (kind === "rules")
    return value ? t("Threshold: {0} in {1} days", value.min, value.window_days) : t("Restore the default");
  const deed = kind === "blacklist" ? t("Listed by hand") : t("Cleared by hand");
  return action === "put" ? deed : t("Undone: {0}", deed);
}

function Records<R extends Entry | Audited>({
  kind,
  columns,
}: {
  kind: string;
  columns: Column<R>[];
}): VNode {
  const all: Column<R>[] = [
    { title: t("Time"), cell: ({ at }) => time(at) },
    ...columns,
    { title: t("Reason"), cell: ({ reason }) => plain(reason) },
    { title: t("Token"), cell: ({ by }) => plain(by) },
  ];
  return (
    <Await loaded={useRisk<R[]>(`/v1/risk/${kind}`)}>
      {({ data }) => <Table columns={all} rows={data} empty={t("Nothing yet")} />}
    </Await>
  );
}

export function Decisions(): VNode {
  const [kind, setKind] = useState("audit");
  const kinds = Object.entries({
    audit: t("History"),
    blacklist: t("Listed by hand"),
    cleared: t("Cleared by hand"),
  });
  const audited: Column<Audited>[] = [
    {
      title: t("Subject"),
      cell: (own) => (own.kind === "rules" ? listTitle(own.target) : <UserLink id={own.target} />),
    },
    { title: t("Decision"), cell: deedOf },
  ];
  const inForce: Column<Entry>[] = [
    { title: t("User ID"), cell: ({ user_id }) => <UserLink id={user_id} /> },
    { title: t("Until"), cell: ({ expires_at }) => plain(expires_at && time(expires_at)) },
  ];
  return (
    <Card
      title={t("Decisions")}
      tools={<Tabs label={t("Decisions")} options={kinds} value={kind} onChange={setKind} />}
    >
      {kind === "audit" ? (
        <Records key={kind} kind={kind} columns={audited} />
      ) : (
        <Records key={kind} kind={kind} columns={inForce} />
      )}
    </Card>
  );
}
