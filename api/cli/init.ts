import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { type Command, InvalidArgumentError } from "commander";
import type { Draft, Origin } from "../../modules/drafting/mod.ts";
import { fileProblem } from "../../modules/files/mod.ts";
import { type Address, type ListedTable, loadMysql } from "../../modules/mysql/mod.ts";
import { SetupError } from "../errors.ts";
import { readSettings } from "../settings/settings.ts";
import { describeDraft, nextSteps } from "./init-report.ts";
import { addReadingFlags, type ReadingFlags, readingOptionsIn } from "./reading-flags.ts";
import { printable } from "./terminal.ts";

interface Flags extends ReadingFlags {
  readonly out: string;
  readonly force?: boolean;
  readonly rows?: number;
}

const URL_START = /^[a-z]+:\/\//i;

export function addInit(program: Command): void {
  const command = program
    .command("init")
    .description("write a model for some CSV or JSON files, or for a MySQL database")
    .argument("[files...]", "or one mysql:// URL (default: FRESHET_MYSQL_URL)")
    .option("--out <file>", "where to write it", "model.ts")
    .option("--force", "replace that file if it exists")
    .option("--rows <n>", "read only this many rows of each table, though later ones may not fit", count);
  addReadingFlags(command).action(init);
}

function count(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("It must be a whole number above 0.");
}

async function init(inputs: string[], flags: Flags): Promise<void> {
  const { out, force, rows = Infinity } = flags;
  if (existsSync(out) && !force)
    throw new SetupError(`${out} exists: replace it with --force, or name another with --out`);
  if (!out.endsWith(".ts"))
    throw new SetupError(`--out must name a TypeScript file, such as model.ts, got ${out}`);
  const url = inputs.find((input) => URL_START.test(input));
  if (url && inputs.length > 1) throw new SetupError("Give either files or one MySQL URL");
  const settings = readSettings({ ...process.env, ...(url && { FRESHET_MYSQL_URL: url }) });
  const address = url || inputs.length === 0 ? settings.mysql?.address : undefined;
  if (!address && inputs.length === 0)
    throw new SetupError("Name some files, or a MySQL URL, to draft the model from");
  const timezone = settings.timezone ?? "UTC";

  const drafting = await import("../../modules/drafting/mod.ts");
  const draftAll = async (origins: readonly Origin[]): Promise<Draft[]> => {
    const drafts: Draft[] = [];
    const samples = origins.map((origin) => drafting.firstRowsOf(origin, rows));
    for await (const draft of drafting.drafts(samples, timezone)) {
      console.log(describeDraft(draft));
      drafts.push(draft);
    }
    return drafts;
  };
  try {
    const drafts = address
      ? await fromDatabase(address, (tables) => draftAll(tables.map(drafting.databaseOrigin)))
      : await draftAll(drafting.fileOrigins(inputs, readingOptionsIn(flags)));
    const first = drafts.find(({ hasCube }) => hasCube);
    if (!first)
      throw new SetupError(
        `Found no table to read in ${address?.database}: check its name, and the user's SELECT grant`,
      );
    const text = drafting.modelSource({ source: address ? "db" : "files", timezone, drafts });
    await writeFile(out, text, { flag: force ? "w" : "wx" }).catch((error) => {
      throw new SetupError(`Cannot write ${out}: ${fileProblem(error)}`);
    });
    console.log(nextSteps({ out, timezone, first, files: address ? null : inputs, flags }));
  } catch (error) {
    throw error instanceof drafting.DraftError ? new SetupError(printable(error.message)) : error;
  }
}

async function fromDatabase<T>(address: Address, use: (tables: ListedTable[]) => Promise<T>): Promise<T> {
  const { withTables } = await loadMysql();
  return withTables(address, use).catch((error: NodeJS.ErrnoException) => {
    if (!error.code) throw error;
    throw new SetupError(
      `Cannot read MySQL at ${address.host}:${address.port}: ${error.message || error.code}`,
    );
  });
}
