import type { Command } from "commander";
import { type Catalog, destinationOf, fileProblem, InputFile } from "../../modules/files/mod.ts";
import type { ReadingOptions } from "../../modules/ingestion/mod.ts";
import { SetupError } from "../errors.ts";
import type { Settings } from "../settings/settings.ts";
import { Client } from "./client.ts";
import { FileImport } from "./import-file.ts";
import { printOutcome, summaryOf } from "./import-report.ts";
import { addReadingFlags, type ReadingFlags, readingOptionsIn } from "./reading-flags.ts";
import { printable } from "./terminal.ts";

interface Flags extends ReadingFlags {
  readonly into?: string;
  readonly asOf?: string;
}

const EXIT = { done: 0, failed: 1, someRejected: 2 };

export function addImport(program: Command, settings: () => Settings): void {
  const command = program
    .command("import")
    .description("load JSON Lines, JSON or CSV files, plain or gzip, and end once they can be queried")
    .argument("<files...>")
    .option(
      "--into <source[/table]>",
      "where they go, if not to the source or table that each is named after",
    )
    .option(
      "--as-of <time>",
      "when a table's rows were true, or now (default: when the same contents were first imported)",
    );
  addReadingFlags(command)
    .addHelpText(
      "after",
      "\nExits with 0 if every record was taken, 2 if some were rejected, and 1 if a file failed.",
    )
    .action(async (paths: string[], flags: Flags) => {
      const options = readingOptionsIn(flags);
      await Client.use(settings(), async (client) => {
        process.exitCode = await importFiles(client, paths, flags, options);
      });
    });
}

/** Gives the exit code. */
async function importFiles(
  client: Client,
  paths: readonly string[],
  { into, asOf }: Flags,
  options: ReadingOptions,
): Promise<number> {
  const catalog = await client.json<Catalog>("/v1/import/catalog");
  const jobs: FileImport[] = [];
  // A slip in the command line is found before anything is loaded.
  for (const path of paths) {
    await tolerating(path, async () => {
      await using file = await InputFile.open(path);
      const destination = destinationOf(path, into, catalog);
      jobs.push(new FileImport(client, { path, destination, options }, file.size));
    });
  }
  if (jobs.length < paths.length) return EXIT.failed;
  if (asOf !== undefined && !jobs.some(({ reading }) => reading.destination.layout))
    throw new SetupError("--as-of dates the rows of a table, and these records carry their own times");

  let failed = false;
  for (const job of inBestOrder(jobs)) {
    const isWhole = await tolerating(job.reading.path, () => job.run(asOf));
    const { accepted, rejected, usable } = job.receipt;
    if (isWhole || accepted + rejected > 0) printOutcome(job);
    failed ||= !isWhole || (rejected > 0 && usable === 0);
  }
  await client.call(`/v1/ingest/${catalog.sources[0]?.name}?wait=true`, "");
  if (jobs.length > 1) console.log(`In all: ${summaryOf(jobs.map(({ receipt }) => receipt))}`);
  return failed
    ? EXIT.failed
    : jobs.some(({ receipt }) => receipt.rejected > 0)
      ? EXIT.someRejected
      : EXIT.done;
}

/**
 * Small tables are mostly dimensions, and facts that came before them would have to be written again. The files of one
 * table keep their order, and so do all if there are changes among them.
 */
function inBestOrder(jobs: readonly FileImport[]): readonly FileImport[] {
  if (jobs.some(({ reading }) => !reading.destination.layout)) return jobs;
  const bytesIn = (own: readonly FileImport[]): number => own.reduce((sum, { bytes }) => sum + bytes, 0);
  const byTable = Map.groupBy(jobs, ({ reading }) => reading.destination.name);
  return [...byTable.values()].sort((a, b) => bytesIn(a) - bytesIn(b)).flat();
}

/** Says why a file cannot be read, so that the others can go on. False if it could not. */
async function tolerating(path: string, work: () => Promise<void>): Promise<boolean> {
  try {
    await work();
    return true;
  } catch (error) {
    const problem = fileProblem(error);
    if (problem === null) throw error;
    console.error(printable(`${path}: ${problem}`));
    return false;
  }
}
