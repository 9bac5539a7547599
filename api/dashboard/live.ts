// One stream of server-sent events for each viewer, with the answers of the paths that it follows.
import { Hono } from "hono";
import { z } from "zod";
import { parseWith } from "../../modules/query/mod.ts";
import { endpoint } from "../http/endpoint.ts";
import { ApiError } from "../http/errors.ts";
import { limitedTo } from "../http/requests.ts";
import type { Follower, Get } from "./topic.ts";
import type { Topics } from "./topics.ts";

const PATHS_PER_STREAM_MAX = 64;
const PATHS_MAX = 512;
const STREAMS_MAX = 1000;
const BODY_BYTES_MAX = 2 ** 18;
const HEARTBEAT_MS = 5000;

/** Whoever may open a stream may read all of these. */
const FOLLOWABLE = /^\/v1\/(status|query|bi\/[\w/-]+)(\?[^#\p{Cc}]*)?$/u;

const subscription = z.strictObject({
  paths: z
    .array(
      z
        .string()
        .regex(FOLLOWABLE, "must be /v1/status, /v1/query?... or /v1/bi/...")
        .refine(
          (path) => !new URLSearchParams(path.replace(/^[^?]*/, "")).has("format"),
          "must have no format",
        ),
    )
    .min(1)
    .max(PATHS_PER_STREAM_MAX),
});

export class Live {
  readonly #streams = new Set<AbortController>();

  constructor(private readonly topics: Topics) {}

  readonly routes: Hono = new Hono().post(
    "/v1/live",
    endpoint({
      scope: "read",
      summary: "Stream the answers of reports, queries and the status, each time that they change",
      body: subscription,
      produces: ["text/event-stream"],
    }),
    limitedTo(BODY_BYTES_MAX, "A subscription"),
    async (context) => {
      const { paths } = parseWith(
        subscription,
        await context.req.json().catch(() => null),
        "invalid_parameter",
        ["paths"],
      );
      if (this.#streams.size >= STREAMS_MAX || this.topics.countWith(paths) > PATHS_MAX) {
        const limits = `${STREAMS_MAX} streams and ${PATHS_MAX} different paths`;
        throw new ApiError(429, "overloaded", `Live updates are limited to ${limits}: close some pages`);
      }
      return context.body(this.#open(paths, context.var.getAsOwner, context.req.raw.signal), 200, {
        "Content-Type": "text/event-stream",
        "Cache-Control": "no-store, no-transform",
        "X-Accel-Buffering": "no",
      });
    },
  );

  endStreams(): void {
    for (const stream of this.#streams) stream.abort();
  }

  /** A viewer that reads slowly is owed only the newest answer of each path. */
  #open(paths: readonly string[], get: Get, abandoned: AbortSignal): ReadableStream<Uint8Array> {
    const ending = new AbortController();
    const ended = AbortSignal.any([ending.signal, abandoned]);
    const owed = new Map<string, string>();
    let news = Promise.withResolvers<void>();
    const owe: Follower = (path, event) => {
      owed.set(path, `data: ${event}\n\n`);
      news.resolve();
    };
    const beat = (): void =>
      owe(
        "",
        JSON.stringify({ now: Date.now(), stale_seconds: Math.round(this.topics.staleMsOf(paths) / 1000) }),
      );
    ended.throwIfAborted();
    const heartbeat = setInterval(beat, HEARTBEAT_MS);
    this.#streams.add(ending);
    ended.addEventListener("abort", () => {
      clearInterval(heartbeat);
      this.#streams.delete(ending);
      news.resolve();
    });
    beat();
    this.topics.follow(paths, get, owe, ended);
    return new ReadableStream({
      async pull(controller) {
        if (!ended.aborted) await news.promise;
        if (ended.aborted) return controller.close();
        controller.enqueue(Buffer.from([...owed.values()].join("")));
        owed.clear();
        news = Promise.withResolvers();
      },
      cancel: () => ending.abort(),
    });
  }
}
