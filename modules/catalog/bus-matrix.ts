import { z } from "zod";
import type { Model, TableSpec } from "../model/mod.ts";
import { feedsOf } from "./lineage.ts";
import { domainOf, layerOf } from "./placing.ts";

export const BUS_MATRIX = z.object({
  dimensions: z.array(z.string()),
  facts: z.array(z.object({ table: z.string(), domain: z.string(), dimensions: z.array(z.string()) })),
});

/**
 * Which facts share which dimensions. A fact has those that it looks up, joins or is checked against, and those
 * that another table looks up by a column that this one has too.
 */
export function busMatrixOf(models: readonly Model[]): z.infer<typeof BUS_MATRIX> {
  const tables = models.flatMap((model) =>
    model.tables.map((table) => ({ table, model, layer: layerOf(table, model) })),
  );
  const lookups = tables.flatMap(({ table }) => table.lookups);
  // Any table may have an `id`, and each means its own.
  const referredBy = (table: TableSpec): string[] =>
    lookups.flatMap((lookup) => {
      const refers =
        table.lookups.includes(lookup) || (lookup.on !== "id" && Object.hasOwn(table.columns, lookup.on));
      return refers ? lookup.dimension.name : [];
    });
  const stored = tables.flatMap(({ table, layer }) => (layer === "dim" ? table.name : []));
  const dimensions = [...new Set([...stored, ...lookups.map(({ dimension }) => dimension.name)])].sort();
  const facts = tables.flatMap(({ table, model, layer }) => {
    if (layer === "dim") return [];
    const checked = model.checks.flatMap((check) =>
      check.rule === "references" && check.left.table === table ? check.right.table.name : [],
    );
    const used = [
      ...checked,
      ...referredBy(table),
      ...feedsOf(table, model).map(({ from }) => from.replace("table:", "")),
    ];
    return {
      table: table.name,
      domain: domainOf(table),
      dimensions: dimensions.filter((name) => used.includes(name)),
    };
  });
  return { dimensions, facts: facts.sort((a, b) => a.domain.localeCompare(b.domain, "en")) };
}
