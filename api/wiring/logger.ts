import { type Logger, pino } from "pino";
import type { Settings } from "../settings/settings.ts";

export function loggerFor({ logLevel: level }: Settings): Logger {
  return pino({ level, base: null, timestamp: pino.stdTimeFunctions.isoTime }, process.stderr);
}
