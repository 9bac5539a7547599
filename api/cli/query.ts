import Table from "cli-table3";
import type { Settings } from "../settings/settings.ts";
import { Client } from "./client.ts";

interface Reply {
  readonly data: readonly Record<string, unknown>[];
  readonly meta: { readonly warnings: readonly string[] };
}

/** `question` is a query in JSON, or a BI path such as `top/skus?date=2020-12-04`. */
export async function query(settings: Settings, question: string, format: string): Promise<void> {
  const isJson = question.trimStart().startsWith("{");
  const url = new URL(
    isJson ? "/v1/query" : `/v1/bi/${question.replace(/^\/?(v1\/)?(bi\/)?/, "")}`,
    "http://localhost",
  );
  if (format !== "table") url.searchParams.set("format", format);
  const client = await Client.connect(settings);
  try {
    const text = await (await client.call(url.pathname + url.search, isJson ? question : undefined)).text();
    const output = url.searchParams.has("format") ? text : asTable(JSON.parse(text));
    await new Promise((written) =>
      process.stdout.write(output.endsWith("\n") ? output : `${output}\n`, written),
    );
  } finally {
    await client.close();
  }
}

export function asTable({ data, meta }: Reply): string {
  for (const warning of meta.warnings) console.error(`Warning: ${warning}`);
  const [first] = data;
  if (!first) return "No rows";
  const colAligns = Object.values(first).map((value) => (typeof value === "number" ? "right" : "left"));
  const table = new Table({
    head: Object.keys(first),
    colAligns,
    style: { compact: true, head: [], border: [] },
  });
  // A shop's text must not send commands to the terminal.
  for (const row of data)
    table.push(Object.values(row).map((value) => String(value ?? "").replaceAll(/\p{Cc}/gu, " ")));
  return table.toString();
}
