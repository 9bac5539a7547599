import type { VNode } from "preact";
import type { Loaded } from "../client/api.ts";
import { today } from "../client/clock.ts";
import { useLive } from "../client/live.ts";
import { change, linkTo, route } from "../client/route.ts";
import type { Answer, PageProps, Row } from "../client/shapes.ts";
import { Await, Card, PageHead } from "../parts/card.tsx";
import { Form } from "../parts/controls.tsx";
import { DayInput } from "../parts/period.tsx";
import { type Column, Table } from "../parts/table.tsx";
import { SignIn } from "../shell/sign-in.tsx";
import { number, t, titled } from "../text/format.ts";
import { plain } from "../text/model.ts";
import { Decisions } from "./decisions.tsx";
import { useRisk } from "./edits.ts";
import { listTitle, type Rule } from "./lists.ts";
import { Threshold } from "./threshold.tsx";
import { User, UserLink } from "./user.tsx";

const ROWS_MAX = 1000;

const useList = (name: string): Loaded<Answer> =>
  useLive(
    `/v1/bi/risk/${name}?${new URLSearchParams({ date: route.value.params.date ?? today.value, limit: `${ROWS_MAX}` })}`,
  );

export function Risk({ meta }: PageProps): VNode {
  const rules = useRisk<Rule[]>("/v1/risk/rules");
  const { list, user, date = today.value } = route.value.params;
  if (rules.error?.code === "insufficient_scope") return <SignIn scope="risk" />;
  const rule = rules.body?.data.find((own) => own.list === list);
  const name = rule?.list ?? "blacklist";
  return (
    <>
      <PageHead title={t("Risk")} note={t("Who is flagged, on what evidence, and what was decided by hand")}>
        <div class="row">
          <DayInput label={t("As of")} day={date} onChange={(day) => change({ date: day })} />
          <Form onSubmit={({ id }) => change({ user: id?.trim() })}>
            <input name="id" aria-label={t("User ID")} placeholder={t("User ID")} required />
            <button type="submit">{t("Look up")}</button>
          </Form>
        </div>
      </PageHead>
      <Await loaded={rules}>
        {({ data }) => (
          <div class="tiles">
            {[undefined, ...data].map((own) => (
              <ListTile key={own?.list} rule={own} isOpen={own === rule} />
            ))}
          </div>
        )}
      </Await>
      <Card
        title={listTitle(name)}
        note={rule ? t(rule.description) : t("On two or more lists, or listed by hand, and not cleared")}
        span={6}
      >
        {rule && <Threshold key={JSON.stringify(rule)} rule={rule} />}
        <List key={name} name={name} />
      </Card>
      <User key={user} meta={meta} id={user} />
      <Decisions />
    </>
  );
}

function ListTile({ rule, isOpen }: { rule: Rule | undefined; isOpen: boolean }): VNode {
  const name = rule?.list ?? "blacklist";
  const count = useList(name).body?.data.length;
  return (
    <a
      class={`card tile ${rule ? "amber" : "coral"}`}
      href={linkTo("risk", { ...route.value.params, list: name })}
      aria-current={isOpen}
    >
      <h2 class="key">{listTitle(name)}</h2>
      <strong>{count === undefined ? "–" : `${number(count)}${count === ROWS_MAX ? "+" : ""}`}</strong>
      <p class="note">
        {rule ? t("Threshold: {0} in {1} days", rule.min, rule.window_days) : t("The final verdict")}
      </p>
    </a>
  );
}

function columnOf(name: string, example: Row): Column<Row> {
  const each = (row: Row): string[] => [row[name]].flat().map(String);
  const title = titled(name);
  if (name.startsWith("user_id"))
    return {
      title,
      cell: (row) => (
        <div class="row">
          {each(row).map((id) => (
            <UserLink key={id} id={id} />
          ))}
        </div>
      ),
    };
  if (name !== "reasons")
    return { title, numeric: typeof example[name] === "number", cell: (row) => plain(row[name]) };
  const badge = (reason: string): VNode => (
    <span key={reason} class="badge bad">
      {listTitle(reason)}
    </span>
  );
  return { title, cell: (row) => <div class="row">{each(row).map(badge)}</div> };
}

const List = ({ name }: { name: string }): VNode => (
  <Await loaded={useList(name)}>
    {({ data, data: [first = {}] }) => (
      <Table
        columns={Object.keys(first).map((column) => columnOf(column, first))}
        rows={data}
        empty={t("Nobody is on this list")}
      />
    )}
  </Await>
);
