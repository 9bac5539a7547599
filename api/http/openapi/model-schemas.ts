// What the running model adds to the description of queries and reports.
import { z } from "zod";
import type { AnswerType, Report } from "../../../modules/model/mod.ts";
import { querySchema } from "../../../modules/query/mod.ts";
import type { Warehouse } from "../../../modules/runtime/mod.ts";
import type { Endpoint } from "../endpoint.ts";
import { describeWarehouse, metaSchema } from "../meta.ts";
import { ANSWERS } from "../reply.ts";
import { time } from "../schemas.ts";

const VALUES: Record<AnswerType["kind"], z.ZodType> = {
  id: z.string(),
  text: z.string(),
  hash: z.string(),
  // Not z.int(), which ends at 2^53, as a sum does not.
  integer: z.number().meta({ type: "integer" }),
  decimal: z.number(),
  float: z.number(),
  flag: z.boolean(),
  time,
  date: z.iso.date(),
  list: z.array(z.string()),
};

/** By the types that /v1/meta gives, where a time may be a date. */
const MEMBER_VALUES: Record<string, z.ZodType> = {
  number: z.number().nullish(),
  boolean: z.boolean().nullish(),
  string: z.string().nullish(),
  time: z.union([time, z.iso.date()]).nullish(),
};

const answering = (row: z.ZodType): z.ZodType => ANSWERS.reply.extend({ data: z.array(row) });

function rowOf(columns: Iterable<readonly [string, AnswerType]>): z.ZodObject {
  return z.object(
    Object.fromEntries(Array.from(columns, ([name, { kind }]) => [name, VALUES[kind].nullable()])),
  );
}

/** For a route that answers with these columns. */
export function answersWith(
  columns: Readonly<Record<string, AnswerType>>,
): Pick<Endpoint, "reply" | "produces"> {
  return { produces: ANSWERS.produces, reply: answering(rowOf(Object.entries(columns))) };
}

/** A query and its answer, with the members that there are now. */
export function cubeSchemas(warehouse: Warehouse): { body: z.ZodType; reply: z.ZodType } {
  const { cubes } = metaSchema.parse(describeWarehouse(warehouse));
  const rows = cubes.map(({ name, description, measures, dimensions }) => {
    const members = [...measures, ...dimensions].map(({ name, type }) => [name, MEMBER_VALUES[type]]);
    return z.looseObject(Object.fromEntries(members)).meta({ id: `cube.${name}`, description });
  });
  const [first] = cubes;
  return {
    body: querySchema.meta({ examples: first ? [{ measures: [`${first.name}.count`] }] : [] }),
    reply: answering(rows.reduce<z.ZodType>((all, row) => all.and(row), z.looseObject({}))),
  };
}

/** By path. `common` are the parameters of every report. */
export function reportSchemas(
  reports: readonly Report[],
  common: z.ZodObject,
): Record<string, Partial<Endpoint>> {
  return Object.fromEntries(
    reports.map((report) => [
      `/v1/bi/${report.path}`,
      {
        summary: report.description,
        query: z.object({ ...report.params, ...common.shape }),
        reply: answering(reportRow(report)),
      },
    ]),
  );
}

/** Where parameters choose the columns, those of the defaults are shown, and others may come. */
function reportRow({ columns, params = {} }: Report): z.ZodType {
  const defaults = z.object(params).safeParse({}).data;
  const shown = typeof columns === "function" ? defaults && columns(defaults) : columns;
  const row = rowOf(Object.entries(shown ?? {}).map(([name, { type }]) => [name, type]));
  return typeof columns === "function" ? row.partial().loose() : row;
}
