import { isObject } from "../ingestion/mod.ts";
import { z } from "../model/mod.ts";
import { parseWith, QueryError } from "../query/mod.ts";
import { typeNamed } from "./column-types.ts";
import { invalid } from "./errors.ts";
import { CUBE_NAME } from "./names.ts";

export const COLUMNS_MAX = 200;
const KEY_COLUMNS_MAX = 16;
const FIELDS_MAX = 8;

/** A name as the source has it, which is only ever used as text. */
export const sourceName = z
  .string("it must be a name")
  .regex(/^[^\p{Cc}\p{Cs}]{1,128}$/u, "a name must have 1 to 128 characters, and no control characters")
  .refine((name) => name !== "__proto__", "that name cannot be read");

/** One, or a list. */
const names = (countMax: number, countMin = 1) =>
  z.preprocess(
    (given) => [given].flat(),
    z
      .array(sourceName)
      .min(countMin, "it must name a column")
      .max(countMax, `it may name at most ${countMax} columns`),
  );

const column = z.strictObject({
  name: sourceName,
  type: z.string('it must be a type, such as "text"').max(40).nullish(),
  from: names(FIELDS_MAX).optional(),
});

/** `["a", "b"]`, `{"a": "text", "b": null}` and `{"a": {"type": "text", "from": "A"}}` all become a list of objects. */
function listed(columns: unknown): unknown {
  if (Array.isArray(columns)) return columns.map((one) => (typeof one === "string" ? { name: one } : one));
  if (!isObject(columns)) return columns;
  return Object.entries(columns).map(([name, rest]) => ({
    name,
    ...(isObject(rest) ? rest : { type: rest }),
  }));
}

const fields = z.strictObject({
  kind: z.enum(["fact", "dimension", "ignore"], 'it must be "fact", "dimension" or "ignore"'),
  key: z.preprocess((given) => (given === null ? [] : given), names(KEY_COLUMNS_MAX, 0)).optional(),
  time: sourceName.nullish(),
  columns: z
    .preprocess(
      listed,
      z
        .array(column, 'it must be such as {"id": "id", "amount": "money"}, or a list of names')
        .max(COLUMNS_MAX, `a route may have at most ${COLUMNS_MAX} columns`),
    )
    .optional(),
  cube: z
    .string()
    .regex(CUBE_NAME, "it must be up to 48 lower-case letters, digits and _, a letter first")
    .optional(),
  source: z.string().max(128).optional(),
  database: sourceName.nullish(),
  // What GET adds, so that its answer can be changed and sent back.
  table: z.unknown().optional(),
  status: z.unknown().optional(),
});

export type RouteRequest = z.output<typeof fields>;

export function parseRequest(table: string, body: unknown): RouteRequest {
  const { error } = sourceName.safeParse(table);
  if (error) invalid(`Cannot route that table: ${error.issues[0]?.message}`);
  if (!isObject(body)) invalid('The body must be a JSON object, such as {"kind": "fact"}');
  try {
    const request = parseWith(
      fields,
      body,
      "invalid_parameter",
      Object.keys({ ...fields.shape, ...column.shape }),
    );
    for (const one of request.columns ?? []) one.type &&= typeNamed(one.type, one.name);
    return request;
  } catch (error) {
    if (error instanceof QueryError) invalid(error.message.replace("the parameters", "the route"));
    throw error;
  }
}

/** Whether nothing is left to learn from the table's rows. */
export function isComplete({ kind, key, time, columns = [] }: RouteRequest): boolean {
  const typed = columns.length > 0 && columns.every(({ type }) => type && type !== "decimal");
  return typed && key !== undefined && (time !== undefined || kind === "dimension");
}
