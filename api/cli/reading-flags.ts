// What a file cannot always say of itself, as options of the commands that read files.
import { type Command, Option } from "commander";
import { type ReadingOptions, readingOptions } from "../../modules/ingestion/mod.ts";
import { SetupError } from "../errors.ts";

export interface ReadingFlags {
  readonly encoding?: string;
  readonly delimiter?: string;
  readonly dateOrder?: string;
  readonly decimalMark?: string;
}

export function addReadingFlags(command: Command): Command {
  const choice = (
    flags: string,
    description: string,
    name: "delimiter" | "date_order" | "decimal_mark",
  ): Option => new Option(flags, description).choices(readingOptions.shape[name].unwrap().options);
  return command
    .option(
      "--encoding <name>",
      "such as gbk or windows-1252 (default: UTF-8, or what a byte order mark says)",
    )
    .addOption(
      choice("--delimiter <name>", "what parts the cells, if the header does not show it", "delimiter"),
    )
    .addOption(
      choice("--date-order <order>", "how to read 03/04/2026, if the file does not settle it", "date_order"),
    )
    .addOption(
      choice("--decimal-mark <mark>", "how to read 1.200, if the file does not settle it", "decimal_mark"),
    );
}

export function readingOptionsIn({ dateOrder, decimalMark, ...flags }: ReadingFlags): ReadingOptions {
  const { data, error } = readingOptions.safeParse({
    ...flags,
    date_order: dateOrder,
    decimal_mark: decimalMark,
  });
  if (error)
    throw new SetupError(error.issues.map(({ path, message }) => `--${path.join()} ${message}`).join("\n"));
  return data;
}

/** The same again, for another command. */
export function readingArguments(flags: ReadingFlags): string[] {
  return Object.entries(readingOptionsIn(flags)).flatMap(([name, value]) =>
    value ? [`--${name.replace("_", "-")}`, value] : [],
  );
}
