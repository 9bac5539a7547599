import type { VNode } from "preact";
import { nowMs, wallClock } from "../client/clock.ts";
import { linkTo } from "../client/route.ts";
import type { PageProps } from "../client/shapes.ts";
import { Code, Notice } from "../parts/controls.tsx";
import { curl } from "../text/curl.ts";
import { t } from "../text/format.ts";
import { isShop } from "../text/model.ts";

/** An order and its line, placed now. A change would name a database, and the first to be named is the one read. */
function firstOrder(): string {
  const create_time = wallClock(nowMs.peek());
  const send = (table: string, row: object): string =>
    curl(`/v1/ingest/cdc/${table}`, JSON.stringify({ id: 0, ...row, create_time }));
  return [
    send("order_info", { total_amount: 19.9 }),
    send("order_detail", { order_id: 0, sku_id: 0, sku_num: 1, order_price: 19.9 }),
  ].join("\n");
}

export function Welcome({ meta, status }: PageProps): VNode {
  const unknown = Object.keys(status.unknown_tables).join(", ");
  const { name = "", tables: [table] = [] } = meta.sources[0] ?? {};
  const into = table ? `${name}/${table}` : name;
  const file = table ? `${table}.csv` : `${name}.ndjson`;
  const [send, load] = isShop(meta)
    ? [firstOrder(), "freshet import order_info.csv order_detail.csv applog.ndjson"]
    : [curl(`/v1/ingest/${into}`, `@${file}`), `freshet import ${file} --into ${into}`];
  return (
    <section class="card welcome">
      <img src="assets/logo.svg" alt="" />
      <h1>{t("Your warehouse is ready for its first record")}</h1>
      <p class="note">
        {t("Nothing has arrived yet. This page turns into your dashboard as soon as something does.")}
      </p>
      {Boolean(status.dead_letters) && (
        <Notice>
          <a href={linkTo("pipeline")}>
            {t("Records have come, but none could be used. The pipeline says why.")}
          </a>
        </Notice>
      )}
      {unknown && <Notice>{t("Rows have come for tables that the model lacks: {0}", unknown)}</Notice>}
      <ol class="stack">
        <li>
          <h2>{t("Send a record")}</h2>
          <Code text={send} />
          {isShop(meta) && (
            <p class="note">{t("This sample order stays in the warehouse, with the id 0.")}</p>
          )}
        </li>
        <li>
          <h2>{t("Or load files")}</h2>
          <Code text={load} />
        </li>
        <li>
          <h2>{t("Or watch a simulated shop first")}</h2>
          <Code text="FRESHET_PORT=4701 freshet demo" />
        </li>
      </ol>
      <a href="docs">{t("API reference")}</a>
    </section>
  );
}
