import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { z } from "zod";
import { ApiError } from "./errors.ts";

/** `what` begins the error's sentence. */
export function limitedTo(bytesMax: number, what: string): MiddlewareHandler {
  return bodyLimit({
    maxSize: bytesMax,
    onError: () => {
      throw new ApiError(413, "body_too_large", `${what} may have at most ${bytesMax} bytes`);
    },
  });
}

export const waitParameter = z.object({
  wait: z.boolean().optional().describe("Reply only once the outcome shows in queries"),
});

export function wantsToWait({ req }: Context): boolean {
  const wait = req.query("wait") ?? "false";
  if (!/^(true|false|1|0|)$/i.test(wait))
    throw new ApiError(400, "invalid_parameter", "wait must be true or false");
  return !/^(false|0)$/i.test(wait);
}
