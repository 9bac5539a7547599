import { type Command, Option } from "commander";
import type { CheckResult } from "../../modules/quality/mod.ts";
import type { Settings } from "../settings/settings.ts";
import { Client } from "./client.ts";
import { print, printable } from "./terminal.ts";

export function addCheck(program: Command, settings: () => Settings): void {
  program
    .command("check")
    .description("run the model's quality checks now, and exit with 1 if any fails")
    .addOption(new Option("--format <format>").choices(["text", "json"]).default("text"))
    .action(async ({ format }) => {
      const reply = await Client.use(settings(), async (client) =>
        (await client.call("/v1/checks", "")).text(),
      );
      const { checks } = JSON.parse(reply) as { checks: CheckResult[] };
      const text = checks.flatMap(linesOf).map(printable).join("\n") || "The model declares no checks";
      await print(format === "json" ? reply : text);
      if (checks.some(({ state }) => state === "failing" || state === "error")) process.exitCode = 1;
    });
}

function linesOf({ state, name, message, examples }: CheckResult): string[] {
  const indent = " ".repeat(9);
  const head = state.padEnd(indent.length) + name;
  if (state === "passing") return [head];
  const keys = examples.map(({ key, ...figures }) => `${key} (${Object.values(figures).join(" against ")})`);
  return [head, indent + message, ...(keys.length > 0 ? [`${indent}Such as ${keys.join(", ")}`] : [])];
}
