import { type Context, Hono } from "hono";
import pLimit from "p-limit";
import { z } from "zod";
import { RECORD_BYTES_MAX } from "../../modules/ingestion/mod.ts";
import { type Answer, parseWith } from "../../modules/query/mod.ts";
import {
  DEAD_LETTERS,
  LetterBox,
  Replay,
  type ReplayReceipt,
  type Warehouse,
} from "../../modules/runtime/mod.ts";
import { endpoint } from "./endpoint.ts";
import { ApiError } from "./errors.ts";
import { answersWith } from "./openapi/model-schemas.ts";
import { ANSWERS, reply } from "./reply.ts";
import { limitedTo } from "./requests.ts";
import { count, failure } from "./schemas.ts";

const ID = "it must be an id as GET /v1/dead-letters shows it";
const text = z.string().min(1, "it is empty: give it a value, or leave it out").max(2000).optional();
const letterId = z
  .string()
  .regex(/^\d{1,20}$/, ID)
  .transform(BigInt)
  .pipe(z.bigint().lt(2n ** 64n, ID));
const filters = z.strictObject({
  id: letterId.optional(),
  reason: text,
  source: text,
  table: text,
  origin: text,
});
const summaryParams = filters.extend(ANSWERS.query.shape);
const listParams = summaryParams.extend({
  limit: z.coerce.number().int().min(0).max(1000).default(100),
  offset: z.coerce.number().int().min(0).default(0),
});

const [TEXT, TIME] = [{ kind: "text" }, { kind: "time" }] as const;
const CAUSE_COLUMNS: Answer["columns"] = {
  source: TEXT,
  table: TEXT,
  cause: TEXT,
  count: { kind: "integer" },
  first: TIME,
  last: TIME,
};

const LIST = endpoint({
  scope: "admin",
  summary: "List the records that could not be used",
  query: listParams,
  ...answersWith(DEAD_LETTERS.columns),
});
const REASONS = endpoint({
  scope: "admin",
  summary: "Count the dead letters by their cause",
  query: summaryParams,
  ...answersWith(CAUSE_COLUMNS),
});
const replayed = z.object({
  replayed: count,
  failed: count,
  errors: z.array(z.object({ id: z.string(), reason: z.string() })),
});
const REPLAY = endpoint({
  scope: "admin",
  summary: "Send dead letters again",
  query: filters,
  reply: replayed,
});
const REPLAY_ONE = endpoint({
  scope: "admin",
  summary: "Send one dead letter again, or a corrected record in its place",
  body: z.looseObject({}).optional(),
  reply: replayed,
  failure: replayed.extend({ error: failure }),
});

/** An empty parameter of a listing is one left out. A replay refuses it, since it would then replay everything. */
function paramsOf<S extends z.ZodObject>(schema: S, { req }: Context): z.output<S> {
  const given = Object.entries(req.query()).filter(([, value]) => value !== "" || req.method !== "GET");
  return parseWith(
    schema,
    Object.fromEntries(given),
    "invalid_parameter",
    Object.keys(schema.shape),
  ) as z.output<S>;
}

export function deadLetterRoutes(warehouse: Warehouse): Hono {
  const answer = { zone: warehouse.parts.zone, origins: [] };
  const oneAtATime = pLimit(1);
  const inTurn = (work: (replay: Replay) => Promise<ReplayReceipt>): Promise<ReplayReceipt> =>
    oneAtATime(() => warehouse.settled().then(() => work(new Replay(warehouse))));

  return new Hono()
    .get("/", LIST, (context) => {
      const { limit, offset, ...filter } = paramsOf(listParams, context);
      const box = new LetterBox(warehouse.generations, filter);
      return reply(context, warehouse, async () => ({
        ...answer,
        columns: DEAD_LETTERS.columns,
        rows: await box.page(limit, offset),
        meta: { total: await box.count() },
      }));
    })
    .get("/reasons", REASONS, (context) => {
      const box = new LetterBox(warehouse.generations, paramsOf(summaryParams, context));
      return reply(context, warehouse, async () => ({
        ...answer,
        columns: CAUSE_COLUMNS,
        rows: await box.causes(),
        meta: { total: await box.count() },
      }));
    })
    .post("/replay", REPLAY, limitedTo(RECORD_BYTES_MAX, "A record"), async (context) => {
      const filter = paramsOf(filters, context);
      if (!/^(\{\})?$/.test((await context.req.text()).trim())) {
        const advice =
          "give filters as parameters, and send a corrected record to /v1/dead-letters/{id}/replay";
        throw new ApiError(400, "invalid_body", `This takes no body: ${advice}`);
      }
      return context.json(await inTurn((replay) => replay.all(filter)));
    })
    .post("/:id/replay", REPLAY_ONE, limitedTo(RECORD_BYTES_MAX, "A record"), async (context) => {
      const { id } = parseWith(filters, context.req.param(), "invalid_parameter", []);
      const record = (await context.req.text()).trim();
      const receipt = await inTurn(async (replay) => {
        const [letter] = await new LetterBox(warehouse.generations, { id }).page(1, 0);
        if (!letter)
          throw new ApiError(
            404,
            "unknown_dead_letter",
            `There is no dead letter ${id}. It may have been replayed already`,
          );
        return record === "" ? replay.all({ id }) : replay.corrected(letter, record);
      });
      if (receipt.replayed > 0) return context.json(receipt);
      const error = {
        code: "no_usable_records",
        message: `It stays a dead letter. ${receipt.errors[0]?.reason}`,
      };
      return context.json({ error, ...receipt }, 400);
    });
}
