import type { Hono, MiddlewareHandler } from "hono";
import { findTargetHandler, isMiddleware } from "hono/utils/handler";
import type { z } from "zod";

export const SCOPES = ["ingest", "read", "risk", "sql", "admin"] as const;
export type Scope = (typeof SCOPES)[number];

/** The names by which FRESHET_OPEN opens routes to anyone. */
export const OPENABLE = ["applog", "metrics", "publisher"] as const;

/** What a route says of itself. Access control and the OpenAPI document both follow from it. */
export interface Endpoint {
  /** `any` takes a token of whatever scope, and `public` needs none. */
  readonly scope: Scope | "any" | "public";
  readonly summary: string;
  readonly opensAs?: (typeof OPENABLE)[number];
  readonly query?: z.ZodObject;
  /** The JSON of a request. */
  readonly body?: z.ZodType;
  /** The media types that it takes beside JSON. */
  readonly consumes?: readonly string[];
  /** The JSON of a successful reply. */
  readonly reply?: z.ZodType;
  /** The media types that it may reply in beside JSON. */
  readonly produces?: readonly string[];
  /** Of success. By default only 200. */
  readonly statuses?: readonly number[];
  /** The JSON of errors that do not have the usual form. */
  readonly failure?: z.ZodType;
  /** What only the running model can tell, by path: of this route, or of paths that it matches. */
  readonly instances?: () => Record<string, Partial<Endpoint>>;
}

/** `open` is what FRESHET_OPEN lists. */
export const isOpen = ({ opensAs }: Endpoint, open: readonly string[]): boolean =>
  open.some((name) => name === opensAs);

export interface Operation {
  readonly method: string;
  readonly path: string;
  readonly endpoint: Endpoint;
}

/** So that a route which forgets to describe itself lets nobody in by mistake. */
export const UNDESCRIBED: Endpoint = { scope: "admin", summary: "Not described" };

const described = new WeakMap<object, Endpoint>();

/** A route's first handler. It only marks the route: the gate reads the mark before any handler runs. */
export function endpoint(description: Endpoint): MiddlewareHandler {
  const handler: MiddlewareHandler = (_context, next) => next();
  described.set(handler, description);
  return handler;
}

/** Hono lists each handler as a route. This gives one for each method and path, and leaves middleware out. */
export function operationsAmong(routes: Hono["routes"]): Operation[] {
  const found = new Map<string, Operation>();
  for (const { method, path, handler } of routes) {
    const target = findTargetHandler(handler);
    const endpoint = described.get(target);
    if (endpoint || method !== "ALL" || !isMiddleware(target))
      found.getOrInsert(`${method} ${path}`, { method, path, endpoint: endpoint ?? UNDESCRIBED });
  }
  return [...found.values()];
}

/** Those that a request would reach. */
export function operationsAt(app: Hono, method: string, url: string): Operation[] {
  const path = app.getPath(new Request(new URL(url, "http://localhost").href));
  return operationsAmong(app.router.match(method, path)[0].map(([[, route]]) => route));
}

/** All that an app serves, with paths as OpenAPI writes them. A route with an optional parameter is two operations. */
export function operationsOf({ routes }: Hono): Operation[] {
  return operationsAmong(routes).flatMap(({ path, ...rest }) =>
    (path.endsWith("?") ? [path.replace(/\/:[^/]+$/, ""), path.slice(0, -1)] : [path]).map((form) => ({
      ...rest,
      path: form.replaceAll(/:(\w+)(\{.*?\}(?=\/|$))?/g, "{$1}").replace(/\*$/, "{path}"),
    })),
  );
}
