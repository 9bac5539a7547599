import type { Context, ErrorHandler } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Logger } from "pino";
import { BadBody, BodyStalled, BodyTooLarge } from "../../modules/ingestion/mod.ts";
import { isDiskFull, reasonOf, ServerError, Unavailable } from "../../modules/links/mod.ts";
import { QueryError } from "../../modules/query/mod.ts";
import { Overloaded } from "../../modules/runtime/mod.ts";

export class ApiError extends Error {
  override readonly name = "ApiError";

  constructor(
    readonly status: ContentfulStatusCode,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const DISK_FULL: ApiError = new ApiError(
  503,
  "disk_full",
  "The data folder's disk is full: free some space and send this request again",
);

const RETRY_AFTER_SECONDS = 1;
const QUERY_STATUSES: Record<string, ContentfulStatusCode> = { query_timeout: 504, outdated: 409 };

/** Every sender meets a full disk, again and again. */
const FULL_DISK_LOGGED_EVERY_MS = 60_000;

export function errorReplier(logger: Logger): ErrorHandler {
  let fullDiskLoggedMs = -Infinity;
  return (error, context) => {
    const classified = classify(error);
    if (classified.status === 500 && !context.req.raw.signal.aborted)
      logger.error({ err: error, path: context.req.path }, "A request failed");
    if (classified === DISK_FULL && Date.now() - fullDiskLoggedMs >= FULL_DISK_LOGGED_EVERY_MS) {
      fullDiskLoggedMs = Date.now();
      logger.error(`The disk is full, so writes are refused: ${reasonOf(error)}`);
    }
    return refusal(classified, context);
  };
}

export function refusal({ status, code, message }: ApiError, context: Context): Response {
  if (status === 429 || status === 503) context.header("Retry-After", String(RETRY_AFTER_SECONDS));
  return context.json({ error: { code, message } }, status);
}

function classify(error: Error): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof QueryError)
    return new ApiError(QUERY_STATUSES[error.code] ?? 400, error.code, error.message);
  if (error instanceof BadBody) return new ApiError(400, "invalid_body", error.message);
  // Deno throws this when a sender leaves, or the server stops, in the middle of a body.
  if (error.name === "BadResource")
    return new ApiError(503, "unavailable", "The body was cut off: send this request again");
  if (error instanceof BodyStalled) return new ApiError(408, "body_stalled", error.message);
  if (error instanceof BodyTooLarge) return new ApiError(413, "body_too_large", error.message);
  if (error instanceof Overloaded) return new ApiError(429, "overloaded", error.message);
  if (error instanceof Unavailable || error instanceof ServerError)
    return new ApiError(503, "unavailable", error.message);
  if (isDiskFull(error)) return DISK_FULL;
  return new ApiError(
    500,
    "internal",
    "Freshet failed to answer. Its log has the cause, and the request is safe to repeat",
  );
}
