import type { Command } from "commander";
import type { ReplayReceipt } from "../../modules/runtime/mod.ts";
import type { Settings } from "../settings/settings.ts";
import { Client } from "./client.ts";
import { asTable } from "./query.ts";

type Options = { readonly replay?: boolean } & Record<string, string>;

export function addDeadLetters(program: Command, settings: () => Settings): void {
  program
    .command("dead-letters")
    .description("count the records that could not be used by their reason, or replay them after a fix")
    .option("--replay", "send them again; those that still fail stay")
    .option("--reason <text>", "only those whose reason has this text")
    .option("--source <name>", "only those of this source")
    .option("--table <name>", "only those of this source table")
    .option("--origin <prefix>", "only those from this file, folder or topic")
    .action(async ({ replay, ...filter }: Options) => {
      const path = `/v1/dead-letters/${replay ? "replay" : "reasons"}?${new URLSearchParams(filter)}`;
      await Client.use(settings(), async (client) => {
        const reply = await (await client.call(path, replay ? "" : undefined)).text();
        console.log(replay ? outcomeOf(JSON.parse(reply)) : asTable(JSON.parse(reply)));
      });
    });
}

function outcomeOf({ replayed, failed, errors }: ReplayReceipt): string {
  const counts = `Replayed: ${replayed}. Still dead letters: ${failed}.`;
  return failed === 0
    ? counts
    : `${asTable({ data: errors.slice(0, 10), meta: { warnings: [] } })}\n${counts}`;
}
