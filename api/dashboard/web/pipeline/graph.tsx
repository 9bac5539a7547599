import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { linkTo, route } from "../client/route.ts";
import type { Figures } from "../client/shapes.ts";
import { compact, t } from "../text/format.ts";
import { LAYER_COLORS, type Lineage, type Node, relativesOf } from "./catalog.ts";
import { BOX, layOut } from "./layout.ts";

const LETTERS_MAX = 29;

interface GraphProps {
  readonly lineage: Lineage;
  readonly waiting: Figures;
  rateOf(id: string): number;
}

export function Graph({ lineage, waiting, rateOf }: GraphProps): VNode {
  const focus = lineage.nodes.find(({ id }) => id === route.value.params.node)?.id;
  const { width, height, boxes, lines } = useMemo(() => {
    const related = focus ? relativesOf(lineage, focus) : undefined;
    const nodes = lineage.nodes.filter(({ id, kind }) => related?.has(id) ?? kind !== "report");
    return layOut({ nodes, edges: lineage.edges });
  }, [JSON.stringify(lineage), focus]);
  const figureOf = ({ id, name, kind }: Node): [text: string, tone?: string] => {
    if (kind === "table" && waiting[name]) return [t("{0} wait", compact(waiting[name])), "warn"];
    return [rateOf(id) > 0 ? t("{0}/s", compact(Math.ceil(rateOf(id) * 10) / 10)) : ""];
  };
  return (
    <div class="scroller">
      <svg
        class="graph"
        viewBox={`0 0 ${width} ${height}`}
        style={{ "--width": width }}
        aria-label={t("Lineage")}
      >
        {lines.map(({ from, to, kind, path }) => (
          <path
            key={`${from} ${to} ${kind}`}
            d={path}
            class={`${kind} ${rateOf(from) > 0 && rateOf(to) > 0 ? "flowing" : ""}`}
          />
        ))}
        {boxes.map(({ x, y, ...node }) => {
          const [figure, tone] = figureOf(node);
          const name = node.kind === "source_table" ? node.name.replace(/.*\//, "") : node.name;
          return (
            <a
              key={node.id}
              href={linkTo("pipeline", { node: node.id === focus ? undefined : node.id })}
              class={LAYER_COLORS[node.layer]}
              aria-current={node.id === focus}
            >
              <title>{node.name}</title>
              <rect x={x} y={y} width={BOX.width} height={BOX.height} rx={6} />
              <circle cx={x + 11} cy={y + BOX.height / 2} r={3} />
              <text x={x + 20} y={y + BOX.height / 2}>
                {name.length > LETTERS_MAX ? `${name.slice(0, LETTERS_MAX - 1)}…` : name}
              </text>
              <text x={x + BOX.width - 8} y={y + BOX.height / 2} class={`figure ${tone ?? ""}`}>
                {figure}
              </text>
            </a>
          );
        })}
      </svg>
    </div>
  );
}
