// Not on demand, as a connection lost just then would leave a wall screen with blank charts.
import { type ECharts, type EChartsOption, init, type SeriesOption } from "echarts";
import { render, type VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { theme } from "../client/preferences.ts";
import { compact } from "../text/format.ts";

export interface Series {
  readonly name: string;
  readonly values: readonly (number | null)[];
  /** The name of a colour in the style sheet. */
  readonly color: string;
  readonly shape: "line" | "area" | "dashed" | "bar";
  /** Measures of very different sizes each have a scale of their own. */
  readonly onRight?: boolean;
  format(value: number): string;
}

interface ChartProps {
  readonly title: string;
  readonly labels: readonly string[];
  readonly series: readonly Series[];
  onPick?(at: number, series: number): void;
}

export const PALETTE = ["blue", "teal", "violet", "amber", "coral", "sky", "pink", "slate"];

export function Chart(props: ChartProps): VNode {
  const { title, labels, series, onPick } = props;
  const holder = useRef<HTMLDivElement>(null);
  const [chart, setChart] = useState<ECharts>();
  const [width, setWidth] = useState(0);
  useEffect(() => {
    const element = holder.current as HTMLDivElement;
    const made = init(element);
    const sizes = new ResizeObserver(() => setWidth(element.clientWidth));
    sizes.observe(element);
    setChart(made);
    return () => {
      sizes.disconnect();
      made.dispose();
    };
  }, []);
  useEffect(() => chart?.resize(), [width]);
  // Series keep their ids, so a new answer moves the curves and draws nothing afresh.
  useEffect(
    () => chart?.setOption(optionOf(props), { replaceMerge: "series" }),
    [chart, width, theme.value, JSON.stringify([labels, series])],
  );
  useEffect(
    () =>
      void chart
        ?.off("click")
        .on("click", ({ dataIndex, seriesIndex = 0 }) => onPick?.(dataIndex, seriesIndex)),
  );
  return (
    <figure class="chart">
      <figcaption>
        {series.map((own) => (
          <Key key={own.name} {...own} />
        ))}
      </figcaption>
      <div ref={holder} role="img" aria-label={title} />
    </figure>
  );
}

const Key = ({ name, color, shape }: Series): VNode => <span class={`key ${color} ${shape}`}>{name}</span>;

/** ECharts takes a tooltip's text as HTML, so it is given an element. */
function tooltipAt(at: number, { labels, series }: ChartProps): HTMLElement {
  const tooltip = document.createElement("div");
  const rows = series.map((own) => (
    <p key={own.name}>
      <Key {...own} />
      <b>{typeof own.values[at] === "number" ? own.format(own.values[at]) : "–"}</b>
    </p>
  ));
  render([<h3 key="">{labels[at]}</h3>, rows], tooltip);
  tooltip.className = "tooltip";
  return tooltip;
}

function optionOf(props: ChartProps): EChartsOption {
  const style = getComputedStyle(document.documentElement);
  const colorOf = (name: string): string => style.getPropertyValue(`--${name}`);
  const rem = Number.parseFloat(style.fontSize);
  const text = { color: colorOf("muted"), fontSize: 0.8 * rem, fontFamily: style.fontFamily };
  const scale = { type: "value", splitNumber: 4, axisLabel: { ...text, formatter: compact } } as const;
  return {
    animation: !matchMedia("(prefers-reduced-motion: reduce)").matches,
    animationDuration: 400,
    grid: { left: 0, right: 0, top: rem, bottom: 0 },
    xAxis: {
      type: "category",
      data: [...props.labels],
      boundaryGap: props.labels.length < 2 || props.series.some(({ shape }) => shape === "bar"),
      axisLine: { lineStyle: { color: colorOf("line") } },
      axisLabel: {
        ...text,
        margin: 0.8 * rem,
        width: 8 * rem,
        overflow: "truncate",
        hideOverlap: true,
        textMargin: [0, rem / 2],
      },
    },
    yAxis: [
      { ...scale, splitLine: { lineStyle: { color: colorOf("line"), type: [3, 4] } } },
      { ...scale, splitLine: { show: false } },
    ],
    tooltip: {
      trigger: "axis",
      confine: true,
      backgroundColor: colorOf("card"),
      borderColor: colorOf("line"),
      borderRadius: 0.6 * rem,
      axisPointer: { lineStyle: { color: colorOf("muted") } },
      formatter: (points) => tooltipAt([points].flat()[0]?.dataIndex ?? 0, props),
    },
    series: props.series.map((own, at) => drawn(own, at, colorOf(own.color), rem)),
  };
}

function drawn({ values, shape, onRight }: Series, at: number, color: string, rem: number): SeriesOption {
  const common = { id: `${shape} ${at}`, data: [...values], color, yAxisIndex: onRight ? 1 : 0 };
  if (shape === "bar")
    return { ...common, type: "bar", barMaxWidth: 2.6 * rem, itemStyle: { borderRadius: [4, 4, 0, 0] } };
  const colorStops = [`${color}45`, `${color}00`].map((shade, offset) => ({ offset, color: shade }));
  return {
    ...common,
    type: "line",
    smooth: 0.3,
    smoothMonotone: "x",
    symbol: "circle",
    symbolSize: rem / 2,
    showSymbol: values.filter((value) => value !== null).length < 3,
    emphasis: { disabled: true },
    lineStyle: shape === "dashed" ? { width: rem / 9, type: [4, 4] } : { width: rem / 6 },
    areaStyle:
      shape === "area" ? { color: { type: "linear", x: 0, y: 0, x2: 0, y2: 1, colorStops } } : undefined,
  };
}
