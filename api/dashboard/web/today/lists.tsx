import type { ComponentChildren, VNode } from "preact";
import { useLive } from "../client/live.ts";
import { change } from "../client/route.ts";
import type { Answer, Row } from "../client/shapes.ts";
import { Await, Card } from "../parts/card.tsx";
import { type Options, Select, Tabs } from "../parts/controls.tsx";
import { Ranking } from "../parts/ranking.tsx";
import { money, number, t } from "../text/format.ts";
import type { Choices, Paths } from "./paths.ts";

interface ListProps {
  readonly title: string;
  readonly note: string;
  readonly path: string;
  readonly figure: string;
  readonly color: string;
  readonly children?: ComponentChildren;
  aside?(row: Row): string;
}

function List({ title, note, path, figure, color, aside, children }: ListProps): VNode {
  const format = figure === "amount" ? money : number;
  const nameOf = ({ name, keyword, province, region, id }: Row): string =>
    String(name ?? keyword ?? province ?? region ?? (id ? `#${id}` : t("Unknown")));
  return (
    <Card title={title} note={note} span={4} tools={children}>
      <Await loaded={useLive<Answer>(path)}>
        {({ data }) => (
          <Ranking
            color={color}
            entries={data.map((row) => {
              const value = Number(row[figure]);
              return { name: nameOf(row), value, text: format(value), aside: aside?.(row) };
            })}
          />
        )}
      </Await>
    </Card>
  );
}

export function Lists({ paths, choices }: { paths: Paths; choices: Choices }): VNode {
  const choice = (name: keyof Choices, label: string, options: Options, Control = Tabs): VNode => (
    <Control
      label={label}
      options={options}
      value={choices[name]}
      onChange={(own) => change({ [name]: own })}
    />
  );
  const orders = { amount: t("Ordered amount"), quantity: t("Units"), orders: t("Orders") };
  const note = orders[choices.by as keyof typeof orders];
  const sales = { figure: choices.by, color: "blue", note };
  const levels = ["1", "2", "3"].map((level) => [level, t("L{0}", level)] as const);
  return (
    <>
      <List title={t("Best sellers")} path={paths.goods} {...sales}>
        {choice("goods", t("Best sellers"), Object.entries({ skus: "SKU", spus: "SPU" }))}
        {choice("by", t("Rank by"), Object.entries({ ...orders, amount: t("Amount") }), Select)}
      </List>
      <List
        title={t("Regions")}
        note={orders.amount}
        path={paths.regions}
        figure="amount"
        color="blue"
        aside={(row) => t("Visitors: {0}", number(Number(row.visitors)))}
      >
        {choice("place", t("Regions"), Object.entries({ province: t("Province"), region: t("Region") }))}
      </List>
      <List
        title={t("Search words")}
        note={t("Searches")}
        path={paths.keywords}
        figure="searches"
        color="violet"
      >
        {choice("words", t("Search words"), Object.entries({ keyword: t("Phrases"), word: t("Words") }))}
      </List>
      <List title={t("Brands")} path={paths.brands} {...sales} />
      <List title={t("Categories")} path={paths.categories} {...sales}>
        {choice("level", t("Categories"), levels)}
      </List>
      <List
        title={t("Coupons")}
        note={t("Claims")}
        path={paths.coupons}
        figure="claimed"
        color="amber"
        aside={(row) => t("Used: {0}", number(Number(row.used)))}
      />
    </>
  );
}
