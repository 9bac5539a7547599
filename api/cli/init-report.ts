import type { Draft } from "../../modules/drafting/mod.ts";
import { type ReadingFlags, readingArguments } from "./reading-flags.ts";
import { printable } from "./terminal.ts";

export function describeDraft(draft: Draft): string {
  const { table, cube, rows, key, time, columns, derived, personal, notes, hasCube } = draft;
  const byType = Map.groupBy([...columns, ...derived], ({ type }) => type);
  const types = Array.from(byType, ([type, own]) => `${type}: ${own.map(({ name }) => name).join(", ")}`);
  const facts = {
    ...(hasCube && {
      key: [key.join(", ") || "none, so an edited row will be a new row"],
      time: [time ?? "none"],
      columns: types,
    }),
    secret: personal,
    note: notes,
  };
  const lines = Object.entries(facts).flatMap(([label, texts]) =>
    texts.map((text, at) => `  ${(at === 0 ? label : "").padEnd(9)}${text}`),
  );
  const heading = `${table}: ${rows.toLocaleString("en")} ${rows === 1 ? "row" : "rows"}${hasCube ? `, as the cube ${cube}` : ""}`;
  return [heading, ...lines, ""].map(printable).join("\n");
}

interface Written {
  readonly out: string;
  readonly timezone: string;
  readonly first: Draft;
  /** Null for a database. */
  readonly files: readonly string[] | null;
  readonly flags: ReadingFlags;
}

export function nextSteps({ out, timezone, first, files, flags }: Written): string {
  const measures = ["count", ...Object.keys(first.sums).slice(0, 1)].map((name) => `${first.cube}.${name}`);
  const paths = files?.map((path) => (path.startsWith("-") ? `./${path}` : path));
  const commands = [
    `export FRESHET_MODEL=${quoted(out)}`,
    ...(paths
      ? [
          ["freshet", "import", ...paths, ...readingArguments(flags)].map(quoted).join(" "),
          `freshet query '${JSON.stringify({ measures })}'`,
        ]
      : ["export FRESHET_MYSQL_URL=...    # the same URL"]),
    "freshet serve                   # the dashboard and the API",
  ];
  const heading = `Wrote ${out}. Look it over, and its time zone too, which is ${timezone}. Then:`;
  return [heading, "", ...commands.map((command) => `  ${command}`)].map(printable).join("\n");
}

/** So that a line pasted into a shell names the same file. */
function quoted(word: string): string {
  return /^[\p{L}\p{N}_./-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
