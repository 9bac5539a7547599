import { TextDecoder } from "node:util";
import { z } from "zod";

export const DELIMITERS = { comma: ",", semicolon: ";", tab: "\t", bar: "|" } as const;

function isEncoding(label: string): boolean {
  try {
    return Boolean(new TextDecoder(label));
  } catch {
    return false;
  }
}

const oneOf = <const Choice extends string>(...choices: Choice[]) =>
  z.enum(choices, `must be one of ${choices.join(", ")}`).optional();

/** What a file cannot always say of itself. These are the query parameters, and the options of `freshet import`. */
export const readingOptions = z.object({
  encoding: z.string().refine(isEncoding, "must be an encoding such as gbk or windows-1252").optional(),
  delimiter: oneOf("comma", "semicolon", "tab", "bar"),
  date_order: oneOf("dmy", "mdy", "ymd"),
  decimal_mark: oneOf("point", "comma"),
});

export type ReadingOptions = z.output<typeof readingOptions>;

/** How a message tells the user to set an option, whichever way the file came. */
export function howToSet(option: keyof ReadingOptions, values: string): string {
  return `--${option.replace("_", "-")} ${values} (over HTTP, ?${option}=)`;
}
