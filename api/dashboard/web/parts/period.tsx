import type { VNode } from "preact";
import { today } from "../client/clock.ts";
import { addDays, type Days } from "../client/days.ts";
import { change, route } from "../client/route.ts";
import { t } from "../text/format.ts";
import { type Options, Tabs } from "./controls.tsx";

/** How many days ago each begins and ends. A URL names one of these, so a wall screen moves on at midnight. */
const PRESETS = new Map([
  ["today", [0, 0]],
  ["yesterday", [1, 1]],
  ["7d", [6, 0]],
  ["30d", [29, 0]],
]);

export const presetOptions = (): Options => [
  ["today", t("Today")],
  ["yesterday", t("Yesterday")],
  ["7d", t("7 days")],
  ["30d", t("30 days")],
];

export function presetDays(name: string): Days | undefined {
  const [from, to] = PRESETS.get(name)?.map((ago) => addDays(today.value, -ago)) ?? [];
  return from && to ? { from, to } : undefined;
}

const isDay = (text = ""): boolean => /^[12]\d{3}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));

/** The days that the URL names, and the preset that gave them, if one did. */
export function chosenDays(usual = "today"): Days & { preset?: string } {
  const { from = "", to = "", period = "" } = route.value.params;
  if (isDay(from) && isDay(to) && from <= to) return { from, to };
  const preset = PRESETS.has(period) ? period : usual;
  return { ...(presetDays(preset) as Days), preset };
}

export function DayInputs({ days, onChange }: { days: Partial<Days>; onChange(days: Days): void }): VNode {
  const { from = "", to = "" } = days;
  // A year being typed passes through 0002, which is no reason to ask.
  const input = (label: string, value: string, withDay: (day: string) => Days): VNode => (
    <input
      type="date"
      aria-label={label}
      value={value}
      onChange={({ currentTarget }) => isDay(currentTarget.value) && onChange(withDay(currentTarget.value))}
    />
  );
  return (
    <span class="days">
      {input(t("From"), from, (day) => ({ from: day, to: to && to > day ? to : day }))}
      {input(t("To"), to, (day) => ({ from: from && from < day ? from : day, to: day }))}
    </span>
  );
}

export const PeriodPicker = ({ days }: { days: ReturnType<typeof chosenDays> }): VNode => (
  <div class="row">
    <Tabs
      label={t("Period")}
      options={presetOptions()}
      value={days.preset}
      onChange={(period) => change({ period, from: undefined, to: undefined })}
    />
    <DayInputs days={days} onChange={(chosen) => change({ ...chosen, period: undefined })} />
  </div>
);
