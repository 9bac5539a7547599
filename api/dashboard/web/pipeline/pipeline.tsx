import type { VNode } from "preact";
import { useCall } from "../client/api.ts";
import { minute } from "../client/clock.ts";
import { linkTo, route } from "../client/route.ts";
import type { PageProps } from "../client/shapes.ts";
import { Await, Card, PageHead } from "../parts/card.tsx";
import { Tile } from "../parts/tile.tsx";
import { duration, number, t, time } from "../text/format.ts";
import { type Catalog, LAYER_COLORS } from "./catalog.ts";
import { Checks, DeadLetters, Tables } from "./details.tsx";
import { Graph } from "./graph.tsx";
import { countsOf, useRates } from "./rates.ts";

export function Pipeline({ status }: PageProps): VNode {
  const catalog = useCall<Catalog>("/v1/catalog", minute.value);
  const rateOf = useRates(status);
  const waiting = Object.values(status.waiting_join_rows).reduce((sum, rows) => sum + rows, 0);
  const watermarks = Object.entries(status.watermarks).map(([source, newest]) => `${source} ${time(newest)}`);
  const legend = Object.entries(LAYER_COLORS).map(([layer, color]) => (
    <span key={layer} class={`key ${color}`}>
      {layer.toUpperCase()}
    </span>
  ));
  const whole = route.value.params.node && (
    <a class="button" href={linkTo("pipeline")}>
      {t("Show the whole graph")}
    </a>
  );
  return (
    <>
      <PageHead
        title={t("Pipeline")}
        note={watermarks.length > 0 ? t("Newest events: {0}", watermarks.join(" · ")) : t("Nothing yet")}
      >
        <div class="row">
          {status.servers.map(({ server, address, state }) => (
            <span key={server} class={`badge dotted ${state === "up" ? "good" : "bad"}`} title={address}>
              {server}
            </span>
          ))}
        </div>
      </PageHead>
      <div class="tiles">
        <Tile
          title={t("Records a second")}
          color="blue"
          value={number(rateOf("all"), 1)}
          note={t("Received in all: {0}", number(countsOf(status).get("all") ?? 0))}
        />
        <Tile
          title={t("Lag")}
          color="teal"
          value={duration(status.lag_seconds)}
          note={t("Records not yet in answers: {0}", number(status.lag_records))}
        />
        <Tile
          title={t("Waiting joins")}
          color="amber"
          value={number(waiting)}
          note={t("Rows whose partner has not come")}
        />
        <Tile
          title={t("Pending repairs")}
          color="violet"
          value={number(status.pending_repairs)}
          note={t("For dimensions that came late")}
        />
        <Tile
          title={t("Dead letters")}
          color="coral"
          value={status.dead_letters === null ? undefined : number(status.dead_letters)}
          note={t("Records that could not be used")}
        />
      </div>
      <Checks checks={status.checks ?? []} />
      {Boolean(status.dead_letters) && <DeadLetters count={status.dead_letters} />}
      <Card
        title={t("Lineage")}
        note={t("Pick a node to see only what it comes from and feeds")}
        tools={[...legend, whole]}
      >
        <Await loaded={catalog}>
          {({ lineage }) => <Graph lineage={lineage} waiting={status.waiting_join_rows} rateOf={rateOf} />}
        </Await>
      </Card>
      <Tables catalog={catalog} status={status} rateOf={rateOf} />
    </>
  );
}
