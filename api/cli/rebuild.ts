import { setTimeout } from "node:timers/promises";
import { type Command, Option } from "commander";
import { logicOf, type RebuildStatus } from "../../modules/rebuild/mod.ts";
import { SetupError } from "../errors.ts";
import type { Settings } from "../settings/settings.ts";
import { loadModel } from "../wiring/load-model.ts";
import { progressBar } from "./import-report.ts";
import { maintain } from "./maintain.ts";

const POLL_MS = 200;

interface Options {
  readonly partial?: boolean;
  readonly keepRows?: boolean;
}

export function addRebuild(program: Command, settings: () => Settings): void {
  program
    .command("rebuild")
    .description("replay the log into new tables while the old ones answer, and then switch to them")
    .option("--partial", "build from what retention has left, and keep the old tables aside")
    .addOption(
      new Option("--keep-rows", "build nothing: the changed rules give the same rows").conflicts("partial"),
    )
    .action((options: Options) => rebuild(settings(), options));
}

async function rebuild(settings: Settings, { partial, keepRows }: Options): Promise<void> {
  const { modelPath, sink } = settings;
  // A server goes by the model and settings that it started with.
  const parameters = new URLSearchParams({
    mode: keepRows ? "keep-rows" : partial ? "partial" : "whole",
    ...(modelPath && { fingerprint: await logicOf(await loadModel(modelPath), modelPath) }),
    ...(sink.kind !== "duckdb" && { sink: sink.kind }),
  });
  await maintain(settings, async (client) => {
    const ask = async (path: string, body?: string): Promise<RebuildStatus> =>
      (await client.json<{ data: RebuildStatus }>(path, body)).data;
    let status = await ask(`/v1/rebuild?${parameters}`, "");
    for (const change of status.changes) console.log(change);
    {
      using bar = progressBar("the tables", 1, "Rebuilding");
      for (; status.state === "running"; status = await ask("/v1/rebuild")) {
        bar.show(status.records_done / (status.records_total || 1));
        await setTimeout(POLL_MS);
      }
    }
    if (status.state !== "idle" && !keepRows)
      throw new SetupError(status.error ?? "The rebuild was cut short: run it again");
    console.log(
      keepRows ? "The tables are current, with the rows that they had" : "The tables have been rebuilt",
    );
  });
}
