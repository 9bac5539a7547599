// From a grouped plan's fields to the sources of a composite aggregation.
import type { Field, Plan, Span } from "../../../query/mod.ts";
import { spanWhere } from "../../../query/mod.ts";
import { fieldOf, lengthFieldOf } from "../fields.ts";
import { type BucketSource, valuesOf } from "./buckets.ts";
import { Cells } from "./grains.ts";
import type { Reading } from "./reading.ts";

export interface Layout {
  readonly leading: readonly BucketSource[];
  /** The fields without a grain, and where each is among the leading sources. */
  readonly plain: readonly (Field & { readonly at: number })[];
  readonly timed: readonly { readonly name: string; readonly field: string; readonly cells: Cells }[];
}

/** Whether the groups come in the plan's order, but for long texts and nulls, so that reading can stop at its limit. */
export const comeInOrder = ({ order, fields, limit }: Plan): boolean =>
  limit !== null && order.every(({ name }) => fields.some((field) => field.name === name && !field.grain));

export async function layoutOf(plan: Plan, reading: Reading): Promise<Layout> {
  const order = comeInOrder(plan) ? plan.order : [];
  const names = new Set([...order, ...plan.fields].map(({ name }) => name));
  const leading: BucketSource[] = [];
  const plain: Layout["plain"][number][] = [];
  const timed: Layout["timed"][number][] = [];
  for (const name of names) {
    const asked = plan.fields.find((field) => field.name === name) as Field;
    const { column, type, grain } = asked;
    const field = fieldOf(column, type);
    if (grain) {
      const cells = new Cells(grain, plan.zone, spanWhere(plan.where, column));
      const widest = cells.areWidest ? cells : new Cells(grain, plan.zone, await spanOf(field, reading));
      timed.push({ name, field, cells: widest });
      continue;
    }
    const ordering = order.find((ordering) => ordering.name === name);
    if (ordering && type.kind === "id") leading.push(valuesOf(lengthFieldOf(column), ordering.descending));
    plain.push({ ...asked, at: leading.length });
    leading.push(valuesOf(field, ordering?.descending));
  }
  return { leading, plain, timed };
}

async function spanOf(field: string, { view, query }: Reading): Promise<Span> {
  const { aggregations } = await view.search<{ span: { min: number | null; max: number | null } }>({
    size: 0,
    query,
    aggs: { span: { stats: { field } } },
  });
  return { fromMs: aggregations?.span.min ?? 0, toMs: (aggregations?.span.max ?? 0) + 1 };
}
