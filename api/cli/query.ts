import Table from "cli-table3";
import type { Settings } from "../settings/settings.ts";
import { Client } from "./client.ts";
import { requestOf } from "./question.ts";
import { print, printable } from "./terminal.ts";

interface Reply {
  readonly data: readonly Record<string, unknown>[];
  readonly meta: { readonly warnings: readonly string[] };
}

/** `question` is a query in JSON, or a BI path such as `top/skus?date=2020-12-04`. */
export async function query(settings: Settings, question: string, format: string): Promise<void> {
  const { url, body } = requestOf(question);
  if (format !== "table") url.searchParams.set("format", format);
  await Client.use(settings, async (client) => {
    const text = await (await client.call(url.pathname + url.search, body)).text();
    await print(url.searchParams.has("format") ? text : asTable(JSON.parse(text)));
  });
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
  for (const row of data) table.push(Object.values(row).map((value) => printable(String(value ?? ""))));
  return table.toString();
}
