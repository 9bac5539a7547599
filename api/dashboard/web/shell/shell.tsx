import type { VNode } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { useLive } from "../client/live.ts";
import { linkTo, route } from "../client/route.ts";
import type { Meta, PageProps, Status } from "../client/shapes.ts";
import { Explore } from "../explore/explore.tsx";
import { Home } from "../home/home.tsx";
import { Welcome } from "../home/welcome.tsx";
import { Notice } from "../parts/controls.tsx";
import { Icon, type IconName } from "../parts/icon.tsx";
import { Pipeline } from "../pipeline/pipeline.tsx";
import { Risk } from "../risk/risk.tsx";
import { t } from "../text/format.ts";
import { hasReport, isShop } from "../text/model.ts";
import { Today } from "../today/today.tsx";
import { Header } from "./header.tsx";
import { Banners, Freshness } from "./health.tsx";

interface Page {
  readonly name: string;
  readonly title: string;
  readonly icon: IconName;
  readonly View: (props: PageProps) => VNode;
}

function pagesOf(meta: Meta, status: Status | undefined): [Page, ...Page[]] {
  const [title, Filled] = isShop(meta) ? [t("Today"), Today] : [t("Overview"), Home];
  const isEmpty = status && Object.keys(status.received).length === 0;
  const risk: Page = { name: "risk", title: t("Risk"), icon: "risk", View: Risk };
  return [
    { name: "", title, icon: "today", View: isEmpty ? Welcome : Filled },
    { name: "explore", title: t("Explore"), icon: "explore", View: Explore },
    ...(hasReport(meta, "risk/blacklist") ? [risk] : []),
    { name: "pipeline", title: t("Pipeline"), icon: "pipeline", View: Pipeline },
  ];
}

export function Shell({ meta }: { meta: Meta }): VNode {
  const lastStatus = useRef<Status | undefined>(undefined);
  const { body: status = lastStatus.current, error } = useLive<Status>("/v1/status");
  lastStatus.current = status;
  const pages = pagesOf(meta, status);
  const page = pages.find(({ name }) => name === route.value.page) ?? pages[0];
  // A link edited by hand may hold anything. The menu stays, and the next link starts afresh.
  const [crash, recover] = useErrorBoundary();
  useEffect(() => crash && addEventListener("hashchange", recover, { once: true }), [crash]);
  useEffect(() => void scrollTo(0, 0), [page.name]);
  document.title = `${page.title} · Freshet`;
  return (
    <>
      <Header>
        <nav>
          {pages.map(({ name, title, icon }) => (
            <a key={name} href={linkTo(name)} aria-current={name === page.name ? "page" : undefined}>
              <Icon name={icon} />
              {title}
            </a>
          ))}
        </nav>
        <Freshness status={status} />
      </Header>
      <main>
        <Banners status={status} />
        {error && <Notice tone="bad">{error.message}</Notice>}
        {crash && <Notice tone="bad">{t("This link cannot be shown: {0}", crash.message)}</Notice>}
        {status && !crash && <page.View meta={meta} status={status} />}
      </main>
    </>
  );
}
