// Lets a request in if its token has the scope of every route that matches it.
import type { Context, Hono, MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { matchedRoutes } from "hono/route";
import { type Endpoint, isOpen, type Operation, operationsAmong, operationsAt } from "../endpoint.ts";
import { ApiError } from "../errors.ts";
import { challengeFor, credentialOf, isDirect, isForeign, isUntraceable } from "./sender.ts";
import { type Caller, OWNER, type Tokens } from "./tokens.ts";

declare module "hono" {
  interface ContextVariableMap {
    caller: Caller;
    /** For an answer that many callers share. */
    getAsOwner(path: string, signal?: AbortSignal): Promise<Response>;
  }
}

const ANYONE: Caller = { name: null, scopes: [] };

/** No change tells of the end of a token's grace. */
const RECHECK_MS = 60_000;

/** Never with credentials, so another site's page has only the rights of a token that it holds. */
const shareWithAnyOrigin = cors({ exposeHeaders: ["*"], maxAge: 7200 });

export class Gate {
  constructor(
    private readonly app: Hono,
    private readonly tokens: Tokens,
    private readonly open: readonly string[],
  ) {}

  readonly guard: MiddlewareHandler = (context, next) => {
    const endpoints = this.#endpointsFor(context);
    const pass = async (): Promise<void> => {
      context.set("caller", await this.#admit(context, endpoints));
      context.set("getAsOwner", async (path, signal) =>
        this.app.request(path, { headers: { Authorization: this.tokens.local }, signal }),
      );
      await next();
      if (context.res.headers.get("Content-Type")?.startsWith("text/event-stream"))
        this.#endWhenRefused(context, endpoints);
    };
    const isShared = context.req.header("Origin") && (this.tokens.areRequired || this.#areOpen(endpoints));
    return isShared ? shareWithAnyOrigin(context, pass) : pass();
  };

  /** A preflight speaks for the request that is to follow. */
  #endpointsFor(context: Context): Endpoint[] {
    const { req } = context;
    const method = req.method === "OPTIONS" && req.header("Access-Control-Request-Method");
    return endpointsOf(
      method ? operationsAt(this.app, method, req.url) : operationsAmong(matchedRoutes(context)),
    );
  }

  #areOpen(endpoints: readonly Endpoint[]): boolean {
    return endpoints.length > 0 && endpoints.every((endpoint) => isOpen(endpoint, this.open));
  }

  async #admit({ req, header }: Context, endpoints: readonly Endpoint[]): Promise<Caller> {
    if (this.#areOpen(endpoints)) return ANYONE;
    const isPublic = endpoints.length > 0 && endpoints.every(({ scope }) => scope === "public");
    const { secret, isBasic } = credentialOf(req);
    // This comes first, since it may find that another process has made the first token.
    const caller = isPublic ? ANYONE : await this.tokens.holderOf(secret);
    // GET /applog writes too.
    const writes = !/^(GET|HEAD)$/.test(req.method) || endpoints.some(({ scope }) => scope === "ingest");
    if (!this.tokens.areRequired) {
      if (isDirect(req) && !isForeign(req, writes)) return OWNER;
      const advice = "make one with freshet token create, or set FRESHET_ADMIN_TOKEN";
      throw new ApiError(
        403,
        "forbidden",
        `Requests from another host, site or proxy need a token: ${advice}`,
      );
    }
    if (isPublic) return ANYONE;

    // A browser remembers Basic, and adds it to whatever any page sends here.
    if (isBasic && (isForeign(req, writes) || (writes && isUntraceable(req))))
      throw new ApiError(
        403,
        "forbidden",
        "This may come from another site's page, so send the token as Bearer, not as Basic",
      );
    if (!caller) {
      header("WWW-Authenticate", challengeFor(req));
      const problem = secret === "" ? "This needs a token" : "The token is unknown or revoked";
      throw new ApiError(
        401,
        "unauthorized",
        `${problem}: send a valid one as Authorization: Bearer <token>`,
      );
    }
    const scope = lacking(caller, endpoints);
    if (!scope) return caller;
    const has = `${caller.name} has only ${caller.scopes.join(", ")}`;
    throw new ApiError(403, "insufficient_scope", `This needs a token with the scope ${scope}, and ${has}`);
  }

  /** A stream of events outlasts the check that let it in, so each change of the tokens repeats that. */
  #endWhenRefused(context: Context, endpoints: readonly Endpoint[]): void {
    const { watchers } = this.tokens;
    const refused = new AbortController();
    const check = (): void => void this.#admit(context, endpoints).catch(() => refused.abort());
    const timer = setInterval(check, RECHECK_MS).unref();
    const { readable, writable } = new TransformStream();
    watchers.add(check);
    check();
    context.res.body
      ?.pipeTo(writable, { signal: refused.signal, preventAbort: true })
      .catch(() => writable.close().catch(() => {}))
      .finally(() => {
        watchers.delete(check);
        clearInterval(timer);
      });
    context.res = new Response(readable, context.res);
  }
}

const endpointsOf = (operations: Operation[]): Endpoint[] => operations.map(({ endpoint }) => endpoint);

function lacking({ scopes }: Caller, endpoints: readonly Endpoint[]): string | undefined {
  return endpoints.find(({ scope }) => scope !== "public" && scope !== "any" && !scopes.includes(scope))
    ?.scope;
}
