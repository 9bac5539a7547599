import { Buffer } from "node:buffer";
import type { Value } from "../../model/mod.ts";

/**
 * A value as SQL. The server takes 1,000 parameters of 128 KiB each, which a query may pass and no request can raise.
 * So text goes into the statement, with every byte but letters, digits and a few harmless marks written as a number.
 */
export function literal(value: Value): string {
  if (typeof value !== "string") return String(value);
  const escaped = (run: string): string => Buffer.from(run).toString("hex").replace(/../g, "\\x$&");
  return `'${value.replace(/[^\w ./+-]+/g, escaped)}'`;
}
