import type { Context } from "hono";
import { z } from "zod";
import { fullNameOf } from "../../modules/model/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import type { Extension } from "../wiring/extension.ts";

export const freshnessSchema = z.object({
  lag_seconds: z.number().describe("The age of the oldest acknowledged record that the answer may miss"),
  warnings: z.array(z.string()),
  outdated: z
    .literal(true)
    .optional()
    .describe("The rows were built by an earlier model, and await a rebuild"),
});

/** How fresh and how complete an answer is. */
export type Freshness = z.infer<typeof freshnessSchema>;

/** To be called before asking, since an answer may miss whatever was under way by then. */
export function freshnessNow(
  warehouse: Warehouse,
  extensions: readonly Extension[],
): (origins: readonly string[]) => Freshness {
  const standings = warehouse.generations.map((generation) => ({
    tables: generation.parts.model.sourceTables.map(fullNameOf),
    lagMs: generation.lagMs,
    received: generation.pipeline.statistics.counts("received"),
    warnings: generation.warnings,
  }));
  const outdated = warehouse.isOutdated;
  const allArrears = extensions.flatMap((extension) => extension.arrears?.() ?? []);
  const standingOf = (origin: string): (typeof standings)[number] | undefined =>
    standings.find(({ tables }) => tables.includes(origin)) ?? standings[0];

  return (origins) => {
    const arrears = allArrears.filter(({ origin }) => origins.includes(origin));
    const used =
      origins.length > 0 ? [...new Set(origins.flatMap((origin) => standingOf(origin) ?? []))] : standings;
    const warnings = origins
      .filter((origin) => !Object.hasOwn(standingOf(origin)?.received ?? {}, origin))
      .map((origin) => `${origin.replace(/.*\//, "")} has never been received, so it counts as empty`);
    if (origins.length > 0) warnings.push(...used.flatMap((standing) => standing.warnings));
    warnings.push(...new Set(arrears.map(({ warning }) => warning)));
    return {
      lag_seconds: Math.max(...[...used, ...arrears].map(({ lagMs }) => lagMs)) / 1000,
      warnings,
      ...(outdated && used.some((standing) => standing === standings[0]) && { outdated }),
    };
  };
}

/** For the formats that have no `meta`. */
export function setFreshnessHeaders(context: Context, { lag_seconds, warnings, outdated }: Freshness): void {
  context.header("Cache-Control", "no-store");
  context.header("Freshet-Lag-Seconds", String(lag_seconds));
  if (outdated) context.header("Freshet-Outdated", "true");
  if (warnings.length > 0)
    context.header("Freshet-Warnings", warnings.join("; ").replaceAll(/[^ -~]+/g, encodeURIComponent));
}
