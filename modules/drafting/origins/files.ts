import { basename } from "node:path";
import { fileProblem, InputFile, stemOf } from "../../files/mod.ts";
import type { Layout, ReadingOptions } from "../../ingestion/mod.ts";
import { Contents, fieldName, lettersOf, partsOf, recordsIn, rowIn, slicesOf } from "../../ingestion/mod.ts";
import { DraftError, type Origin, type OriginRow } from "./origin.ts";

/** A table for each file. Files that an import would send to one table, such as `a/sales.csv` and `b/Sales.json`, share it. */
export function fileOrigins(paths: readonly string[], options: ReadingOptions): Origin[] {
  const namesakes = Map.groupBy(new Set(paths), (path) => lettersOf(tableOf(path)));
  return Array.from(namesakes.values(), (own) => ({
    table: tableOf(`${own[0]}`),
    async *rows(layout) {
      for (const path of own) yield* rowsIn(path, layout, options, own.length > 1 ? ` of ${path}` : "");
    },
  }));
}

function tableOf(path: string): string {
  const table = fieldName(stemOf(basename(path)));
  if (table === "")
    throw new DraftError(`${path}: A table is named after its file, so give it a name with letters`);
  return table;
}

async function* rowsIn(
  path: string,
  layout: Layout,
  options: ReadingOptions,
  whose: string,
): AsyncGenerator<OriginRow[]> {
  try {
    await using file = await InputFile.open(path);
    const contents = await Contents.open(() => file.chunks(), options.encoding);
    for await (const part of partsOf(contents, { ...layout, keyless: false }, options))
      for (const slice of slicesOf(recordsIn(part)))
        yield slice.map(({ text, problem, line }) => ({
          row: rowIn(text),
          problem,
          place: `line ${line}${whose}`,
        }));
  } catch (error) {
    const problem = fileProblem(error);
    throw problem === null ? error : new DraftError(`${path}: ${problem}`);
  }
}
