import { createHash, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { auth } from "hono/utils/basic-auth";
import { isLoopback } from "../settings/settings.ts";
import { ApiError } from "./errors.ts";

const digest = (token: string): Uint8Array => createHash("sha256").update(token).digest();

/** Takes a token as Bearer, as the password of Basic, or bare, as Cube's clients send it. */
export function requireToken(tokens: readonly string[]): MiddlewareHandler {
  const digests = tokens.map(digest);
  return (context, next) => {
    const header = context.req.header("Authorization") ?? "";
    const given = digest(auth(context.req.raw)?.password ?? header.replace(/^Bearer +/i, ""));
    if (digests.some((known) => timingSafeEqual(known, given))) return next();
    context.header("WWW-Authenticate", 'Basic realm="Freshet", Bearer');
    throw new ApiError(
      401,
      "unauthorized",
      "Send FRESHET_ADMIN_TOKEN in the header Authorization: Bearer <token>",
    );
  };
}

/** With no token, only loopback keeps others out, and a web page or a proxy could reach it for them. */
export const requireLocal: MiddlewareHandler = (context, next) => {
  const { req } = context;
  const url = new URL(req.url);
  const proxied = ["Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"].some((name) =>
    req.header(name),
  );
  // A page's images and links send no Origin. A link may open an answer, but GET /applog writes.
  const isLink = req.header("Sec-Fetch-Mode") === "navigate" && req.path !== "/applog";
  const fromPage = /-site$/.test(req.header("Sec-Fetch-Site") ?? "") && !isLink;
  const foreign = fromPage || (req.header("Origin") ?? url.origin) !== url.origin;
  if (isLoopback(url.hostname) && !proxied && !foreign) return next();
  throw new ApiError(
    403,
    "forbidden",
    "Requests from another host, site or proxy need a token: set FRESHET_ADMIN_TOKEN",
  );
};
