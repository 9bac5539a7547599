import { z } from "zod";
import type { AnswerType, ColumnType, Cube, Report } from "../../modules/model/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";

/** The types of Cube's own /meta. */
export const MEMBER_TYPES: Record<AnswerType["kind"], string> = {
  list: "string",
  float: "number",
  id: "string",
  text: "string",
  hash: "string",
  integer: "number",
  decimal: "number",
  flag: "boolean",
  time: "time",
  date: "time",
};

const member = z.looseObject({ name: z.string(), type: z.string(), scale: z.int().optional() });

export const metaSchema = z.looseObject({
  cubes: z.array(
    z.looseObject({
      name: z.string(),
      description: z.string(),
      table: z.string(),
      measures: z.array(member.extend({ aggType: z.string() })),
      dimensions: z.array(member),
    }),
  ),
  reports: z.array(
    z.looseObject({
      path: z.string(),
      description: z.string(),
      parameters: z.record(z.string(), z.unknown()),
    }),
  ),
  sources: z.array(z.looseObject({ name: z.string(), kind: z.string(), tables: z.array(z.string()) })),
  timezone: z.string(),
});

export function describeWarehouse({ parts, generations, sourceTables }: Warehouse): object {
  const { reports, sources } = parts.model;
  return {
    cubes: generations.flatMap((own) => own.parts.model.cubes.map(describeCube)),
    reports: reports.map(describeReport),
    sources: sources.map((source) => ({
      name: source.name,
      kind: source.kind,
      tables: sourceTables.flatMap((table) => (table.source === source ? table.name : [])),
    })),
    timezone: parts.zone.timezone,
  };
}

export function describeCube({ name, description, table, measures, dimensions, hierarchies }: Cube) {
  const member = (own: string, type: ColumnType) => ({
    name: `${name}.${own}`,
    type: MEMBER_TYPES[type.kind],
    scale: type.scale,
  });
  return {
    name,
    description,
    table: table.name,
    measures: Object.entries(measures).map(([own, { type, aggregate }]) => ({
      ...member(own, type),
      aggType: aggregate,
    })),
    dimensions: Object.entries(dimensions).map(([own, column]) =>
      member(own, table.columns[column] as ColumnType),
    ),
    hierarchies: Object.entries(hierarchies).map(([own, levels]) => ({
      name: `${name}.${own}`,
      levels: levels.map((level) => `${name}.${level}`),
    })),
  };
}

function describeReport({ path, description, params = {} }: Report): object {
  const { properties } = z.toJSONSchema(z.object(params), { io: "input", unrepresentable: "any" });
  return { path: `/v1/bi/${path}`, description, parameters: properties };
}
