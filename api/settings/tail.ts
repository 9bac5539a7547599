import { z } from "zod";

export const tailSettings = z
  .object({ FRESHET_TAIL: z.never("is not supported by this version").optional() })
  .transform(() => null);
