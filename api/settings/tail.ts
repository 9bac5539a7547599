import { resolve } from "node:path";
import { z } from "zod";

export interface TailSetting {
  readonly source: string;
  /** An absolute glob. */
  readonly pattern: string;
}

/** Commas part the patterns, except within a glob's braces. One with no source of its own has that of the one before. */
const tails = z.string().transform((text, context): TailSetting[] => {
  let source: string | undefined;
  return text.split(/,(?![^{]*\})/).flatMap((item) => {
    const [, named, pattern] = /^\s*(?:(\w+)\s*=\s*)?(.*?)\s*$/s.exec(item) ?? [];
    source = named ?? source;
    if (source && pattern) return { source, pattern: resolve(pattern) };
    if (named || pattern)
      context.addIssue("must be a source and its files, such as applog=/var/log/app/*.log");
    return [];
  });
});

export const tailSettings = z
  .object({ FRESHET_TAIL: tails.default([]) })
  .transform((given) => given.FRESHET_TAIL);
