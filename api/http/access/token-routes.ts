import { Hono } from "hono";
import { z } from "zod";
import { parseWith } from "../../../modules/query/mod.ts";
import type { Warehouse } from "../../../modules/runtime/mod.ts";
import { endpoint, SCOPES } from "../endpoint.ts";
import { ApiError } from "../errors.ts";
import { limitedTo } from "../requests.ts";
import { envelope, time } from "../schemas.ts";
import type { Token, Tokens } from "./tokens.ts";

const BODY_BYTES_MAX = 4096;

const name = z
  .string("it must be text")
  .regex(
    /^[\p{L}\d][\p{L}\d_.@-]{0,63}$/u,
    "it must be up to 64 letters, digits and _ . @ -, with no sign first",
  );
const scopes = z.array(z.enum(SCOPES), 'it must be a list such as ["read"]');
const request = z.strictObject({ name, scopes: scopes.min(1, `name any of ${SCOPES.join(", ")}`) });
const shown = z.object({ name: z.string(), scopes, created: time, revoked: z.boolean() });
export type ShownToken = z.output<typeof shown>;

const WHOAMI = endpoint({
  scope: "any",
  summary: "Tell the caller its token's name and scopes",
  reply: envelope(z.object({ name: z.string().nullable(), scopes })),
});
const LIST = endpoint({ scope: "admin", summary: "List the tokens", reply: envelope(z.array(shown)) });
const CREATE = endpoint({
  scope: "admin",
  summary: "Make a token, whose secret is shown only this once",
  body: request,
  statuses: [201],
  reply: envelope(shown.extend({ token: z.string() }), { warnings: z.array(z.string()) }),
});
const REVOKE = endpoint({ scope: "admin", summary: "Revoke a token at once", reply: envelope(shown) });
const RESET = endpoint({
  scope: "admin",
  summary: "Forget all stored tokens, as if none had been made",
  reply: envelope(z.object({ required: z.boolean().describe("Whether requests still need a token") })),
});

export function tokenRoutes(tokens: Tokens, { parts }: Warehouse): Hono {
  const show = ({ name, scopes, createdMs, hash }: Token): ShownToken => ({
    name,
    scopes: [...scopes],
    created: parts.zone.format(createdMs),
    revoked: hash === null,
  });
  return new Hono()
    .get("/whoami", WHOAMI, (context) => context.json({ data: context.var.caller, meta: {} }))
    .get("/tokens", LIST, async (context) => context.json({ data: (await tokens.all()).map(show), meta: {} }))
    .post("/tokens", CREATE, limitedTo(BODY_BYTES_MAX, "A request for a token"), async (context) => {
      const body = await context.req.json().catch(() => {
        throw new ApiError(
          400,
          "invalid_body",
          'The body must be such as {"name": "wall", "scopes": ["read"]}',
        );
      });
      const given = parseWith(request, body, "invalid_parameter", Object.keys(request.shape));
      const warnings = tokens.areRequired
        ? []
        : ["This is the first token: from now on every request needs one"];
      const chosen = SCOPES.filter((scope) => given.scopes.includes(scope));
      const [token, secret] = await tokens.create(given.name, chosen, parts.now());
      context.header("Cache-Control", "no-store");
      return context.json({ data: { ...show(token), token: secret }, meta: { warnings } }, 201);
    })
    .delete("/tokens/:name", REVOKE, async (context) =>
      context.json({ data: show(await tokens.revoke(context.req.param("name"))), meta: {} }),
    )
    .post("/tokens/reset", RESET, async (context) => {
      await tokens.reset();
      return context.json({ data: { required: tokens.areRequired }, meta: {} });
    });
}
