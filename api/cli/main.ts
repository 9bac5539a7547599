#!/usr/bin/env bun
import { Command, InvalidArgumentError, Option } from "commander";
import { SHOP_DEFAULTS } from "../../modules/commerce/mod.ts";
import { LogGap } from "../../modules/ingestion/mod.ts";
import { ServerError, Unavailable } from "../../modules/links/mod.ts";
import { RecoveryError } from "../../modules/runtime/mod.ts";
import manifest from "../../package.json" with { type: "json" };
import { SetupError } from "../errors.ts";
import { readSettings, type Settings } from "../settings/settings.ts";
import { addBackup } from "./backup.ts";
import { addCheck } from "./check.ts";
import { addDeadLetters } from "./dead-letters.ts";
import { demo } from "./demo.ts";

import { addExplain } from "./explain.ts";

import { heedingModel } from "./forgotten-model.ts";

import { addImport } from "./import.ts";
import { addInit } from "./init.ts";
import { query } from "./query.ts";
import { addRebuild } from "./rebuild.ts";
import { serve } from "./serve.ts";
import { simulate } from "./simulate.ts";
import { addToken } from "./token.ts";
import { addVerify } from "./verify.ts";

const settings = (): Settings => heedingModel(readSettings(process.env));

function amount(text: string): number {
  if (text.trim() !== "" && Number(text) >= 0) return Number(text);
  throw new InvalidArgumentError("It must be a number, and not negative.");
}

const program = new Command("freshet")
  .description(
    "A real-time data warehouse in one process. Settings are FRESHET_* variables: see docs/running.md",
  )
  .version(manifest.version);

program
  .command("serve")
  .description("run the warehouse and its API")
  .action(() => serve(settings()));

program
  .command("demo")
  .description("run a throwaway warehouse with a simulated shop streaming into it")
  .option("--days <n>", "days of history to open with", amount, 3)
  .option("--seed <n>", "the same seed gives the same shop", amount, SHOP_DEFAULTS.seed)
  .action(demo);

program
  .command("simulate")
  .description("send a simulated shop's logs and database changes to the warehouse, or to files")
  .option("--out <folder>", "write applog.ndjson and cdc.ndjson there instead")
  .option("--days <n>", "days of history before today, or after --start", amount, 1)
  .option("--start <date>", "when the shop opens; with a seed, this fixes every record")
  .option("--records <n>", "stop after this many records, whatever their days", amount)
  .option("--follow", "then keep sending as the clock goes")
  .option("--seed <n>", "the same seed gives the same shop", amount, SHOP_DEFAULTS.seed)
  .option("--records-per-day <n>", "how busy the shop is", amount, SHOP_DEFAULTS.recordsPerDay)
  .option("--users <n>", "accounts at the start", amount, SHOP_DEFAULTS.users)
  .option("--devices <n>", "devices in use", amount, SHOP_DEFAULTS.devices)
  .option("--skus <n>", "items on sale", amount, SHOP_DEFAULTS.skus)
  .option(
    "--displays-per-page <n>",
    "items shown on a page, on average",
    amount,
    SHOP_DEFAULTS.displaysPerPage,
  )
  .option(
    "--hot-sku-share <share>",
    "order lines that go to one SKU, 0 to 1",
    amount,
    SHOP_DEFAULTS.hotSkuShare,
  )
  .option("--duplicates <share>", "records sent twice, 0 to 1", amount, SHOP_DEFAULTS.duplicates)
  .option("--late <share>", "records sent late, 0 to 1", amount, SHOP_DEFAULTS.late)
  .option("--late-max-ms <ms>", "how late they may be", amount, SHOP_DEFAULTS.lateMaxMs)
  .option("--disorder-ms <ms>", "how far any record may slip", amount, SHOP_DEFAULTS.disorderMs)
  .action((options) => simulate(settings(), options));

program
  .command("query")
  .description("print the answer to a JSON query, or to a BI path such as top/skus?date=2020-12-04")
  .argument("<query>")
  .addOption(new Option("--format <format>").choices(["table", "json", "csv", "ndjson"]).default("table"))
  .action((question, { format }) => query(settings(), question, format));

addDeadLetters(program, settings);
addCheck(program, settings);
addExplain(program, settings);
addInit(program);
addImport(program, settings);
addRebuild(program, settings);
addBackup(program, settings);
addToken(program, settings);
addVerify(program, settings);

try {
  await program.parseAsync();
  process.exit();
} catch (error) {
  const explained = [SetupError, ServerError, Unavailable, RecoveryError, LogGap].some(
    (kind) => error instanceof kind,
  );
  console.error(explained ? (error as Error).message : error);
  process.exit(1);
}
