import type { MiddlewareHandler } from "hono";
import type { z } from "zod";

export const SCOPES = ["ingest", "read", "risk", "sql", "admin"] as const;
export type Scope = (typeof SCOPES)[number];

/** What a route says of itself. Access control and the OpenAPI document both follow from it. */
export interface Endpoint {
  readonly scope: Scope | "public";
  readonly summary: string;
  /** The name by which a setting may open it to anyone. */
  readonly opensAs?: string;
  readonly query?: z.ZodObject;
  readonly body?: z.ZodType;
  /** The JSON of a successful reply. */
  readonly reply?: z.ZodType;
  /** The media types that it may reply in beside JSON. */
  readonly produces?: readonly string[];
}

const described = new WeakMap<object, Endpoint>();

/** A route's first handler. */
export function endpoint(description: Endpoint): MiddlewareHandler {
  const handler: MiddlewareHandler = (_context, next) => next();
  described.set(handler, description);
  return handler;
}

export const descriptionOf = (handler: object): Endpoint | undefined => described.get(handler);
