// What a request's headers tell of who sent it.
import type { HonoRequest } from "hono";
import { auth } from "hono/utils/basic-auth";
import { isLoopback } from "../../settings/settings.ts";

/** As Bearer, in either half of Basic, or bare, as Cube's clients send it. */
export function credentialOf(req: HonoRequest): { secret: string; isBasic: boolean } {
  const basic = auth(req.raw);
  if (basic) return { secret: basic.password || basic.username, isBasic: true };
  return { secret: (req.header("Authorization") ?? "").replace(/^Bearer +/i, ""), isBasic: false };
}

/** With no token only loopback keeps others out, and a proxy or a rebound host name would reach it for them. */
export function isDirect(req: HonoRequest): boolean {
  const isProxied = [...req.raw.headers.keys()].some((name) => /^(forwarded$|x-forwarded-)/.test(name));
  return isLoopback(new URL(req.url).hostname) && !isProxied;
}

/** Whether a page of another origin made the browser send it. A link that only opens an answer does not count. */
export function isForeign(req: HonoRequest, writes: boolean): boolean {
  const [site, origin] = [req.header("Sec-Fetch-Site"), req.header("Origin")];
  // Behind a proxy with TLS the scheme differs. A page's images and links send no Origin.
  if (origin !== undefined && URL.parse(origin)?.host !== new URL(req.url).host) return true;
  const isLink = req.header("Sec-Fetch-Mode") === "navigate" && !writes;
  return site?.endsWith("-site") === true && !isLink;
}

/** Over plain HTTP a browser does not say whose image or link a GET is. Every browser's name begins alike. */
export function isUntraceable(req: HonoRequest): boolean {
  const isTraced = req.header("Origin") ?? req.header("Sec-Fetch-Site");
  return /^(GET|HEAD)$/.test(req.method) && !isTraced && /^Mozilla\//.test(req.header("User-Agent") ?? "");
}

/** A browser answers a Basic challenge with a prompt of its own, which a page's script does not want. */
export function challengeFor(req: HonoRequest): string {
  const isScript =
    req.header("X-Requested-With") || (req.header("Sec-Fetch-Dest") ?? "document") !== "document";
  // Chromium ignores a header with two challenges.
  return isScript ? "Bearer" : 'Basic realm="Freshet"';
}
