import { z } from "zod";

export const kafkaSettings = z
  .object({ FRESHET_KAFKA_BROKERS: z.never("is not supported by this version").optional() })
  .transform(() => null);
