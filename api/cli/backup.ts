import { resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { Command } from "commander";
import { restore } from "../backup/restore.ts";
import { requireEmbedded } from "../backup/take.ts";
import { SetupError } from "../errors.ts";
import type { Settings } from "../settings/settings.ts";
import type { BackupStatus } from "../wiring/backup.ts";
import { maintain } from "./maintain.ts";

const POLL_MS = 100;

export function addBackup(program: Command, settings: () => Settings): void {
  program
    .command("backup")
    .description("copy the embedded warehouse to a new folder, while it runs or not")
    .argument("<folder>")
    .action((folder: string) => backUp(settings(), resolve(folder)));

  program
    .command("restore")
    .description("verify a backup, and make it the data folder")
    .argument("<folder>")
    .option("--replace", "first move aside whatever the data folder holds")
    .action(async (folder: string, { replace = false }) => {
      const { dataDir } = settings();
      const { contents, aside } = await restore(resolve(folder), dataDir, replace);
      console.log(`Restored the backup of ${contents.taken} into ${resolve(dataDir)}`);
      if (aside) console.log(`What was there is now in ${aside}, until you remove it`);
    });
}

async function backUp(settings: Settings, folder: string): Promise<void> {
  requireEmbedded(settings);
  await maintain(settings, async (client) => {
    let { data } = await client.json<{ data: BackupStatus }>(
      `/v1/backup?${new URLSearchParams({ folder })}`,
      "",
    );
    while (data.state === "running") {
      await setTimeout(POLL_MS);
      ({ data } = await client.json<{ data: BackupStatus }>("/v1/backup"));
    }
    if (data.state !== "done" || data.folder !== folder)
      throw new SetupError(
        `The backup has failed. ${data.error ?? "The server lost track of it: take it again"}`,
      );
    console.log(`Backed up ${((data.bytes ?? 0) / 1e6).toFixed(1)} MB to ${folder}`);
    if (data.warning) console.warn(data.warning);
  });
}
