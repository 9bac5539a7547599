import type { VNode } from "preact";
import { minute, today } from "../client/clock.ts";
import { lengthOf } from "../client/days.ts";
import { route } from "../client/route.ts";
import { PageHead } from "../parts/card.tsx";
import { chosenDays, PeriodPicker, presetOptions } from "../parts/period.tsx";
import { longDate, t } from "../text/format.ts";
import { Curves } from "./curves.tsx";
import { Funnel } from "./funnel.tsx";
import { Headlines } from "./headlines.tsx";
import { Lists } from "./lists.tsx";
import { todayPaths, USUAL_CHOICES } from "./paths.ts";

export function Today(): VNode {
  const days = chosenDays();
  const choices = { ...USUAL_CHOICES, ...route.value.params };
  const paths = todayPaths(days, minute.value, choices);
  const length = lengthOf(days);
  const isGoingOn = days.from <= today.value && today.value <= days.to;
  const daily = isGoingOn ? t("the same time yesterday") : t("the day before");
  const longer = isGoingOn
    ? t("the {0} days before, up to the same time", length)
    : t("the {0} days before", length);
  const dates = [...new Set([days.from, days.to])].map(longDate).join(" – ");
  return (
    <>
      <PageHead
        title={new Map(presetOptions()).get(days.preset ?? "") ?? t("Chosen dates")}
        note={`${dates} · ${t("Compared with {0}", length === 1 ? daily : longer)}`}
      >
        <PeriodPicker days={days} />
      </PageHead>
      <Headlines paths={paths} />
      <Curves paths={paths} curve={choices.curve} />
      <Funnel path={paths.funnel} />
      <Lists paths={paths} choices={choices} />
    </>
  );
}
