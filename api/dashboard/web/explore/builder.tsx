import type { ComponentChildren, VNode } from "preact";
import type { Grain } from "../../../../modules/model/mod.ts";
import { Chip, type Options, Select } from "../parts/controls.tsx";
import { DayInputs, presetDays } from "../parts/period.tsx";
import { t, titled } from "../text/format.ts";
import { fieldOf, timeOf } from "../text/model.ts";
import type { Exploring } from "./explore.tsx";
import { Filters } from "./filters.tsx";
import { firstQuery, withTime } from "./query.ts";

const GRAINS: readonly Grain[] = ["minute", "hour", "day", "week", "month", "quarter", "year"];
const RANGES = [
  "today",
  "yesterday",
  "this week",
  "last 7 days",
  "this month",
  "last 30 days",
  "last month",
  "this year",
];

const Group = ({ title, children }: { title: string; children: ComponentChildren }): VNode => (
  <fieldset class="stack">
    <legend>{title}</legend>
    {children}
  </fieldset>
);

export function Builder(exploring: Exploring): VNode {
  const { meta, cube, query, ask } = exploring;
  const open = (name: string): void => {
    const range = query.timeDimensions?.[0]?.dateRange;
    ask(
      firstQuery(
        meta.cubes.find((own) => own.name === name) ?? cube,
        typeof range === "string" ? range : undefined,
      ),
    );
  };
  return (
    <aside class="card span-3 builder">
      <Group title={t("Cube")}>
        <Select
          label={t("Cube")}
          options={meta.cubes.map(({ name }) => [name, titled(name)])}
          value={cube.name}
          onChange={open}
        />
        <p class="note">{cube.description}</p>
      </Group>
      <Group title={t("Measures")}>
        <Members {...exploring} kind="measures" add={t("Add a measure")} />
      </Group>
      <Group title={t("Dimensions")}>
        <Members {...exploring} kind="dimensions" add={t("Add a dimension")} />
      </Group>
      <Time {...exploring} />
      <Group title={t("Filters")}>
        <Filters key={cube.name} {...exploring} />
      </Group>
    </aside>
  );
}

function Members({
  meta,
  cube,
  query,
  ask,
  kind,
  add,
}: Exploring & { kind: "measures" | "dimensions"; add: string }): VNode {
  const chosen = query[kind] ?? [];
  const others = cube[kind].filter(({ name }) => !chosen.includes(name));
  const choose = (names: readonly string[]): void => ask({ ...query, [kind]: names, order: undefined });
  return (
    <>
      <div class={`row chips ${kind === "measures" ? "blue" : "violet"}`}>
        {chosen.map((name) => (
          <Chip
            key={name}
            text={fieldOf(meta, name).title}
            onRemove={() => choose(chosen.filter((own) => own !== name))}
          />
        ))}
      </div>
      {others.length > 0 && (
        <Select
          label={add}
          options={[
            ["", `+ ${add}`],
            ...others.map(({ name }) => [name, fieldOf(meta, name).title] as const),
          ]}
          value=""
          onChange={(name) => choose([...chosen, name])}
        />
      )}
    </>
  );
}

function Time({ meta, cube, query, ask }: Exploring): VNode | null {
  const { dimension = timeOf(cube), granularity = "", dateRange = "" } = query.timeDimensions?.[0] ?? {};
  if (!dimension) return null;
  const times = cube.dimensions.filter(({ type }) => type === "time");
  const range = typeof dateRange === "string" ? dateRange : "dates";
  const [from, to = from] = typeof dateRange === "string" ? [] : dateRange.map((end) => end.slice(0, 10));
  const named = (names: readonly string[], current: string): Options =>
    [...new Set([...names, current])]
      .filter((name) => name && name !== "dates")
      .map((name) => [name, titled(name)]);
  const setRange = (own: string): void =>
    ask(
      withTime(query, dimension, {
        dateRange: own === "dates" ? Object.values(presetDays("7d") ?? {}) : own || undefined,
      }),
    );
  return (
    <Group title={t("Time")}>
      {times.length > 1 && (
        <Select
          label={t("Time")}
          options={times.map(({ name }) => [name, fieldOf(meta, name).title])}
          value={dimension}
          onChange={(own) => ask(withTime(query, own, {}))}
        />
      )}
      <div class="pair">
        <Select
          label={t("Period")}
          options={[["", t("All time")], ...named(RANGES, range), ["dates", t("Chosen dates")]]}
          value={range}
          onChange={setRange}
        />
        <Select
          label={t("Grain")}
          options={[["", t("No grain")], ...named(GRAINS, granularity)]}
          value={granularity}
          onChange={(own) => ask(withTime(query, dimension, { granularity: (own as Grain) || undefined }))}
        />
      </div>
      {from && to && (
        <DayInputs
          days={{ from, to }}
          onChange={(days) => ask(withTime(query, dimension, { dateRange: [days.from, days.to] }))}
        />
      )}
    </Group>
  );
}
