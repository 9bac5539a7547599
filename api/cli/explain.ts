import { type Command, Option } from "commander";
import type { Stage } from "../../modules/catalog/mod.ts";
import type { Explanation } from "../http/explain.ts";
import type { Settings } from "../settings/settings.ts";
import { Client } from "./client.ts";
import { requestOf } from "./question.ts";
import { print, printable } from "./terminal.ts";

export function addExplain(program: Command, settings: () => Settings): void {
  program
    .command("explain")
    .description("show the pipeline's stages, or the plan and the SQL or DSL of a JSON query or a BI path")
    .argument("[query]")
    .addOption(new Option("--format <format>").choices(["text", "json"]).default("text"))
    .action(async (question: string | undefined, { format }) => {
      const { url, body } = question === undefined ? {} : requestOf(question);
      const report = url && body === undefined ? url.pathname.replace("/v1", "") + url.search : "";
      const reply = await Client.use(settings(), (client) =>
        client.json<Explanation | { stages: Stage[] }>(`/v1/explain${report}`, body),
      );
      if (format === "json") return void (await print(JSON.stringify(reply)));
      const parts = "stages" in reply ? reply.stages.map(stageLines) : queryLines(reply);
      await print(parts.map((lines) => lines.map(printable).join("\n")).join("\n\n"));
    });
}

function stageLines({ number, key, inputs, steps }: Stage): string[] {
  const state = key ? `keyed by ${key.join(", ")}` : "with no state";
  return [
    `Stage ${number}, ${state}, from ${inputs.join(" and ")}`,
    ...steps.map((step, at) => `${String(at + 1).padStart(4)}. ${step}`),
  ];
}

function queryLines({ sink, merged, queries }: Explanation): string[][] {
  const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);
  const plans = queries.map(({ plan, statement, parameters }, at) => [
    queries.length > 1 ? `Plan ${at + 1} of ${queries.length}` : "Plan",
    ...indented(plan),
    `On ${sink}`,
    ...indented(statement.split("\n")),
    ...indented(parameters.map((value, at) => `$${at + 1} = ${JSON.stringify(value)}`)),
  ]);
  return merged ? [...plans, ["Freshet makes the answer from these rows."]] : plans;
}
