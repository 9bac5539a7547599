import type { VNode } from "preact";
import type { Meta, Row } from "../client/shapes.ts";
import { Chart, PALETTE, type Series } from "../parts/chart.tsx";
import { t } from "../text/format.ts";
import { type Field, fieldOf } from "../text/model.ts";
import { withGaps } from "./periods.ts";
import { keysOf, type Query } from "./query.ts";

const BARS_MAX = 30;
/** A measure this many times smaller than the first would lie flat on its scale. */
const SCALES_APART = 10;

interface ResultChartProps {
  readonly meta: Meta;
  readonly query: Query;
  readonly rows: readonly Row[];
  readonly shape?: string | undefined;
  onPick?(row: Row): void;
}

export const usualShape = (meta: Meta, query: Query): string =>
  fieldOf(meta, keysOf(query)[0] ?? "").type === "time" ? "line" : "bar";

function timeline(values: readonly Row[string][], grain: string | undefined): readonly string[] {
  const starts = values
    .filter((value) => typeof value === "string")
    .sort((a, b) => Date.parse(a) - Date.parse(b));
  return grain ? withGaps(starts, grain) : starts;
}

/** The first key is the axis. Further keys split the first measure into series; with none, each measure is one. */
export function ResultChart({ meta, query, rows, shape: chosen, onPick }: ResultChartProps): VNode | null {
  const [axis, ...splits] = keysOf(query).map((name) => fieldOf(meta, name));
  const measures = (query.measures ?? [])
    .map((name) => fieldOf(meta, name))
    .filter(({ type }) => type === "number");
  const [first] = measures;
  if (!axis || !first || query.ungrouped || rows.length === 0) return null;
  const all = [...new Set(rows.map((row) => row[axis.name]))];
  const points = axis.type === "time" ? timeline(all, axis.name.split(".")[2]) : all.slice(0, BARS_MAX);
  const sizeOf = (own: readonly Row[], { name }: Field): number =>
    own.reduce((sum, row) => sum + Math.abs(Number(row[name])), 0);
  const groups = [
    ...Map.groupBy(rows, (row) => JSON.stringify(splits.map(({ name }) => row[name]))).values(),
  ];
  const lines =
    splits.length === 0
      ? measures.map((measure) => ({ name: measure.title, measure, own: rows }))
      : groups
          .sort((a, b) => sizeOf(b, first) - sizeOf(a, first))
          .map((own) => ({
            name: splits.map(({ name, format }) => format(own[0]?.[name])).join(" · "),
            measure: first,
            own,
          }));
  const isBars = (chosen ?? usualShape(meta, query)) === "bar";
  const series = lines.slice(0, PALETTE.length).map(({ name, measure, own }, at): Series => {
    const values = new Map(own.map((row) => [row[axis.name], row[measure.name] as number | null]));
    const ratio = sizeOf(rows, measure) / sizeOf(rows, first);
    const onRight = ratio > SCALES_APART || ratio < 1 / SCALES_APART;
    const absent = /^(count|sum)/.test(measure.aggType ?? "") ? 0 : null;
    return {
      name: onRight ? t("{0} (right scale)", name) : name,
      values: points.map((point) => (values.has(point) ? (values.get(point) ?? null) : absent)),
      color: PALETTE[at] as string,
      shape: isBars ? "bar" : lines.length === 1 ? "area" : "line",
      format: measure.format,
      onRight,
    };
  });
  const pick = (at: number, line: number): void => {
    const row = lines[line]?.own.find((own) => own[axis.name] === points[at]);
    if (row) onPick?.(row);
  };
  const full = points.map(axis.format);
  const isOneDay =
    axis.type === "time" && full.length > 1 && full[0]?.slice(0, 10) === full.at(-1)?.slice(0, 10);
  const labels = isOneDay ? full.map((label) => label.slice(11)) : full;
  const isCut = lines.length > series.length || all.length > points.length;
  return (
    <>
      <Chart title={first.title} labels={labels} series={series} onPick={pick} />
      {(isCut || splits.length > 0) && (
        <p class="note">
          {first.title}
          {isCut && ` · ${t("The chart shows a part, and the table has the rest")}`}
        </p>
      )}
    </>
  );
}
