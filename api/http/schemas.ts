// The shapes that many replies share.
import { z } from "zod";

export const count = z.int().nonnegative();
export const time = z.iso.datetime({ offset: true });
export const failure = z.object({ code: z.string(), message: z.string() });

/** The two fields of every reply that is not an error. */
export const envelope = (data: z.ZodType, meta: z.ZodRawShape = {}): z.ZodType =>
  z.object({ data, meta: z.object(meta) });

export const deletion = envelope(z.object({ table: z.string(), deleted: z.literal(true) }));
