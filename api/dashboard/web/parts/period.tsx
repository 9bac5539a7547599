import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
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
export function chosenDays(): Days & { preset?: string } {
  const { from = "", to = "", period = "" } = route.value.params;
  if (isDay(from) && isDay(to) && from <= to) return { from, to };
  const preset = PRESETS.has(period) ? period : "today";
  return { ...(presetDays(preset) as Days), preset };
}

/** A date being typed is left alone: the page redraws each second, and a year passes through 0002. */
export function DayInput({
  label,
  day,
  onChange,
}: {
  label: string;
  day: string;
  onChange(day: string): void;
}): VNode {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (input.current && input.current.value !== day) input.current.value = day;
  }, [day]);
  return (
    <input
      ref={input}
      type="date"
      aria-label={label}
      onChange={({ currentTarget: { value } }) => isDay(value) && onChange(value)}
    />
  );
}

/** Moving one end past the other takes that along. */
export const DayInputs = ({
  days: { from, to },
  onChange,
}: {
  days: Days;
  onChange(days: Days): void;
}): VNode => (
  <span class="days">
    <DayInput
      label={t("From")}
      day={from}
      onChange={(day) => onChange({ from: day, to: to && to > day ? to : day })}
    />
    <DayInput
      label={t("To")}
      day={to}
      onChange={(day) => onChange({ from: from && from < day ? from : day, to: day })}
    />
  </span>
);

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
