// Says on every page when what it shows is not current.
import type { VNode } from "preact";
import { minute, nowMs, wallClock } from "../client/clock.ts";
import { lostAtMs, refusal, staleSeconds } from "../client/live.ts";
import { linkTo, route } from "../client/route.ts";
import type { Status } from "../client/shapes.ts";
import { Notice } from "../parts/controls.tsx";
import { Bar } from "../parts/ranking.tsx";
import { duration, percent, t, time, titled } from "../text/format.ts";

const BEHIND_SECONDS = 10;
const QUIET_SECONDS = 300;

interface HealthProps {
  readonly status: Status | undefined;
}

function freshnessOf(status: Status | undefined): [tone: string, words: string] {
  if (lostAtMs.value !== null) return ["bad", t("Offline")];
  if (!status) return ["", t("Connecting")];
  if (status.servers.some(({ state }) => state !== "up")) return ["bad", t("Interrupted")];
  const behindSeconds = status.lag_seconds + staleSeconds.value;
  if (behindSeconds >= BEHIND_SECONDS) return ["warn", t("{0} behind", duration(behindSeconds))];
  const writes = Object.values(status.tables).flatMap(({ written_at }) =>
    written_at ? Date.parse(written_at) : [],
  );
  const quietSeconds = (nowMs.value - Math.max(...writes)) / 1000;
  if (writes.length === 0) return ["", t("Waiting for data")];
  return quietSeconds >= QUIET_SECONDS
    ? ["warn", t("No new data for {0}", duration(quietSeconds))]
    : ["good live", t("Live")];
}

export function Freshness({ status }: HealthProps): VNode {
  const [tone, words] = freshnessOf(status);
  return (
    <div class="row freshness">
      <output class={`badge dotted ${tone}`}>{words}</output>
      <time>{minute.value.slice(11)}</time>
    </div>
  );
}

export function Banners({ status }: HealthProps): VNode {
  const { servers = [], checks = [], outdated, rebuild } = status ?? {};
  const failing = checks.filter(({ state }) => state === "failing");
  const done = rebuild ? rebuild.records_done / (rebuild.records_total || 1) : 0;
  return (
    <>
      {lostAtMs.value !== null && (
        <p class="notice bad lost" role="alert">
          {t("Connection lost. These figures are from {0}. Reconnecting…", time(wallClock(lostAtMs.value)))}{" "}
          {refusal.value}
        </p>
      )}
      {servers
        .filter(({ state }) => state !== "up")
        .map(({ server, error }) => (
          <Notice key={server} tone="bad">
            {error}
          </Notice>
        ))}
      {outdated && (
        <Notice>
          {t("The model has changed, and these figures still follow the old one.")}{" "}
          {rebuild?.changes.join(" · ")} {rebuild?.state === "needed" && <code>freshet rebuild</code>}
        </Notice>
      )}
      {rebuild?.state === "running" && (
        <p class="notice progress blue">
          {t("Rebuilding: {0}", percent(done))} <Bar share={done} />
        </p>
      )}
      {rebuild?.state === "failed" && <Notice tone="bad">{rebuild.error}</Notice>}
      {failing.length > 0 && route.value.page !== "pipeline" && (
        <Notice>
          <a href={linkTo("pipeline")}>
            {t("Quality checks that fail: {0}", failing.map(({ name }) => titled(name)).join(", "))}
          </a>
        </Notice>
      )}
    </>
  );
}
