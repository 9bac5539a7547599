import { z } from "zod";

export const mysqlSettings = z
  .object({ FRESHET_MYSQL_URL: z.never("is not supported by this version").optional() })
  .transform(() => null);
