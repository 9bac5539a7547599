import { basename } from "node:path";
import { BadBody, type Layout, nameFinder, undeclaredLayout } from "../../ingestion/mod.ts";
import type { SourceSpec } from "../../model/mod.ts";
import { suggest } from "../../query/mod.ts";

/** Where files can go. */
export interface Catalog {
  readonly sources: readonly Pick<SourceSpec, "name" | "kind" | "secrets">[];
  readonly tables: readonly Layout[];
}

export interface Destination {
  /** `source` or `source/table`. */
  readonly name: string;
  /** Set if the file holds bare rows of one table. */
  readonly layout: Layout | null;
  /** Its records may have no time of their own, so the file needs a date. */
  readonly isDated: boolean;
}

const TABULAR = /\.[ct]sv(\.gz)?$/i;

/** Where a file goes: to `into`, which is a source, a table or `source/table`, or else to what it is named after. */
export function destinationOf(
  path: string,
  into: string | undefined,
  { sources, tables }: Catalog,
): Destination {
  const toTables = tables.map(toTable);
  const all = [...sources.map(toSource), ...toTables];
  const names = namesIn(basename(path));
  const [first = "", table] = into?.split(/\/(.+)/) ?? [];
  const source = sources.find(({ name }) => name === first);
  if (source?.kind === "changes" && table !== undefined)
    return toTables.find(({ name }) => name === into) ?? toTable(undeclaredLayout(source, table));
  if (source && table !== undefined) throw new BadBody(`${first} has no tables: use --into ${first}`);

  const found = into === undefined ? namedBy(names, all) : source ? toSource(source) : namedBy([into], all);
  if (found.layout || !TABULAR.test(path)) return found;
  // CSV can only be bare rows.
  const own = toTables.filter(({ layout }) => layout?.source.name === found.name);
  if (own.length === 0) throw new BadBody(`${found.name} takes JSON, not CSV`);
  return namedBy(names, own);
}

function toSource({ name, kind }: Catalog["sources"][number]): Destination {
  return { name, layout: null, isDated: kind === "changes" };
}

function toTable(layout: Layout): Destination {
  return { name: `${layout.source.name}/${layout.table}`, layout, isDated: true };
}

/** A file's name without its extensions. */
export function stemOf(file: string): string {
  return file.replace(/(\.[a-z]\w{1,5})?(\.gz)?$/i, "");
}

/** What a file may be named after, the longest first: `Order Info 2024-03 (1).csv.gz` is named after `order_info`. */
function namesIn(file: string): string[] {
  const stem = stemOf(file);
  const ends = [...stem.matchAll(/\.|[\s_(-]+(?=\d|copy\b|副本)|(?<=\p{L})(?=\d{4})/giu)].map(
    ({ index }) => index,
  );
  return [stem, ...ends.reverse().map((end) => stem.slice(0, end))];
}

function namedBy(names: readonly string[], choices: readonly Destination[]): Destination {
  const shortName = ({ name, layout }: Destination): string => layout?.table ?? name;
  for (const name of names) {
    const meant = nameFinder(choices.map(shortName))(name);
    const [found, ...others] = choices.filter((choice) => shortName(choice) === meant);
    if (found && others.length === 0) return found;
    if (found)
      throw new BadBody(
        `Say where it goes: --into ${[found, ...others].map(({ name }) => name).join(" or ")}`,
      );
  }
  const [name = ""] = names;
  throw new BadBody(
    `There is no source or table named ${name}: say where it goes with --into SOURCE[/TABLE], or write a model for it with freshet init. ${suggest(name, choices.map(shortName))}`,
  );
}
