import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useCall } from "../client/api.ts";
import { linkTo, route } from "../client/route.ts";
import type { Answer, Meta } from "../client/shapes.ts";
import { exploreLink, queryPath } from "../explore/query.ts";
import { ResultTable } from "../explore/result-table.tsx";
import { Await, Card, Empty } from "../parts/card.tsx";
import { type Fields, Form } from "../parts/controls.tsx";
import { Bar } from "../parts/ranking.tsx";
import { t, time } from "../text/format.ts";
import { edit, useRisk } from "./edits.ts";
import { type Entry, type Evidence, listTitle, type Verdict } from "./lists.ts";

export const UserLink = ({ id }: { id: string }): VNode => (
  <a href={linkTo("risk", { ...route.value.params, user: id })}>{id}</a>
);

export function User({ meta, id }: { meta: Meta; id: string | undefined }): VNode {
  if (id) return <Case meta={meta} id={id} />;
  return (
    <Card title={t("Evidence")} span={6}>
      <Empty>{t("Pick a user to see the evidence, and to list or clear them")}</Empty>
    </Card>
  );
}

function Case({ meta, id }: { meta: Meta; id: string }): VNode {
  const inPath = encodeURIComponent(id);
  const verdict = useRisk<Verdict>(
    `/v1/risk/users/${inPath}?${new URLSearchParams({ date: route.value.params.date ?? "today" })}`,
  );
  // On a phone this card lies below the list.
  useEffect(
    () => void document.querySelector(".finding")?.closest(".card")?.scrollIntoView({ block: "nearest" }),
    [verdict.pending],
  );
  const { blacklisted, listed, cleared } = verdict.body?.data ?? {};
  const decide = async ({ kind, reason, until }: Fields): Promise<void> => {
    await edit("PUT", `${kind}/${inPath}`, { reason, expires_at: until || undefined });
    // Being cleared wins over being listed.
    if (kind === "blacklist" && cleared) await edit("DELETE", `cleared/${inPath}`);
  };
  const badge = (
    <span class={`badge dotted ${blacklisted ? "bad" : "good"}`}>
      {blacklisted ? t("Blacklisted") : t("Not blacklisted")}
    </span>
  );
  return (
    <Card title={t("User {0}", id)} span={6} tools={verdict.body && badge}>
      <Await loaded={verdict}>
        {({ data }) => data.evidence.map((own) => <Finding key={own.list} meta={meta} evidence={own} />)}
      </Await>
      {listed && <Decision title={t("Listed by hand")} entry={listed} path={`blacklist/${inPath}`} />}
      {cleared && <Decision title={t("Cleared by hand")} entry={cleared} path={`cleared/${inPath}`} />}
      <Form class="row panel" onSubmit={decide}>
        <label class="grow">
          {t("Reason")}
          <input name="reason" required />
        </label>
        <label>
          {t("Until (optional)")}
          <input name="until" type="date" />
        </label>
        {/* Enter presses a form's first button, and should decide nothing. */}
        <button type="submit" disabled hidden />
        <button type="submit" name="kind" value="blacklist" class="primary coral">
          {t("Blacklist this user")}
        </button>
        <button type="submit" name="kind" value="cleared">
          {t("Clear this user")}
        </button>
      </Form>
    </Card>
  );
}

const Decision = ({ title, entry, path }: { title: string; entry: Entry; path: string }): VNode => (
  <Form class="row panel decision" onSubmit={() => edit("DELETE", path)}>
    <p class="grow">
      <b>{title}</b> {entry.reason}
      <span class="note">
        {[entry.by, time(entry.at), entry.expires_at && t("until {0}", time(entry.expires_at))]
          .filter(Boolean)
          .join(" · ")}
      </span>
    </p>
    <button type="submit">{t("Undo")}</button>
  </Form>
);

function Finding({ meta, evidence }: { meta: Meta; evidence: Evidence }): VNode {
  const [isOpen, setOpen] = useState(false);
  const { list, on_list, count, used, min, window_days } = evidence;
  const notes = [
    used !== undefined && t("Used: {0}", used),
    t("Threshold: {0} in {1} days", min, window_days),
  ];
  return (
    <details
      class={`finding ${on_list ? "coral" : "slate"}`}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary>
        <span class="name">{listTitle(list)}</span>
        <span class="note">{notes.filter(Boolean).join(" · ")}</span>
        <b>{count}</b>
        <Bar share={Math.min(1, count / min)} />
      </summary>
      {isOpen && <Rows meta={meta} evidence={evidence} />}
    </details>
  );
}

const Rows = ({ meta, evidence: { query, count } }: { meta: Meta; evidence: Evidence }): VNode => (
  <Await loaded={useCall<Answer>(queryPath(query), count)}>
    {({ data }) => (
      <>
        <ResultTable meta={meta} query={query} rows={data} />
        <a class="more" href={exploreLink(query)}>
          {t("Open in Explore")}
        </a>
      </>
    )}
  </Await>
);
