// The commands that need the source database.

import Table from "cli-table3";
import type { Command } from "commander";
import type { Difference, Report, TableReport, Totals } from "../../modules/mysql/mod.ts";
import { SetupError } from "../errors.ts";
import type { Settings } from "../settings/settings.ts";
import { Client } from "./client.ts";
import { print, printable } from "./terminal.ts";

export function addVerify(program: Command, settings: () => Settings): void {
  program
    .command("verify")
    .description(
      "compare the warehouse with the database of FRESHET_MYSQL_URL, and name the rows that differ",
    )
    .argument("[tables...]", "the database's tables to compare; all that the model reads by default")
    .option("--days", "show every day, and not only those that differ")
    .option("--json", "print the report as the API gives it")
    .action(async (tables: string[], { days, json }) => {
      const report = await ask<Report>(settings(), "verify?", tables);
      await print(json ? JSON.stringify(report) : showReport(report, days));
      if (!report.ok) process.exitCode = 1;
    });

  program
    .command("snapshot")
    .description("read tables of FRESHET_MYSQL_URL again, and end once they are queryable")
    .argument("[tables...]", "all of them by default")
    .action(async (named: string[]) => {
      const { tables } = await ask<{ tables: string[] }>(settings(), "snapshot?wait=true&", named);
      await print(`Read again: ${tables.join(", ") || "no tables"}`);
    });
}

function ask<T>(settings: Settings, path: string, tables: readonly string[]): Promise<T> {
  const named = tables.map((table) => `table=${encodeURIComponent(table)}`).join("&");
  return Client.use(settings, async (client) => {
    const { endpoints } = await client.json<{ endpoints: string[] }>("/v1");
    if (!endpoints.some((endpoint) => endpoint.includes("/v1/mysql/")))
      throw new SetupError(
        "Freshet has no source database: set FRESHET_MYSQL_URL, for the server too if one is running",
      );
    const { data, error } = await client.json<{ data: T; error?: Error }>(`/v1/mysql/${path}${named}`, "");
    if (error) throw new SetupError(error.message);
    return data;
  });
}

function showReport({ ok, tables, not_compared }: Report, everyDay: boolean): string {
  const grid = new Table({
    head: ["table", "day", "rows", "money", "differ"],
    style: { compact: true, head: [], border: [] },
  });
  for (const table of tables) {
    grid.push([nameOf(table), "all", ...showTotals(table), table.differing]);
    for (const day of table.days.filter(({ differing }) => everyDay || differing > 0))
      grid.push(["", day.day ?? "none", ...showTotals(day), day.differing]);
  }
  const inFlight = tables.reduce((sum, table) => sum + table.in_flight, 0);
  const differing = [...new Set(tables.flatMap(({ table, differing }) => (differing > 0 ? table : [])))];
  const verdict =
    differing.length > 0
      ? `The warehouse differs from the database, whose figures come first. To read it again: freshet snapshot ${differing.join(" ")}`
      : "Nothing could be compared";
  const lines = [
    ...tables.flatMap(showDifferences),
    ...not_compared.map(({ table, reason }) => `Not compared: ${table}, since ${reason}`),
    ...(inFlight > 0 ? [`Left out: ${inFlight} rows that were written while they were compared`] : []),
    ...tables
      .filter(({ imported }) => imported > 0)
      .map(
        (table) =>
          `Left out: ${table.imported} imported rows of ${nameOf(table)} that the database does not have`,
      ),
    ok ? "The warehouse agrees with the database" : verdict,
  ];
  return [grid.toString(), ...lines.map(printable)].join("\n");
}

const nameOf = ({ table, stored_as }: TableReport): string => `${table} (${stored_as})`;

function showTotals({ rows, totals }: Totals): string[] {
  const both = ({ source, warehouse }: { source: unknown; warehouse: unknown }): string =>
    source === warehouse ? `${source}` : `${source} ≠ ${warehouse}`;
  return [
    both(rows),
    Object.entries(totals)
      .map(([name, sums]) => `${name} ${both(sums)}`)
      .join("\n"),
  ];
}

function showDifferences(table: TableReport): string[] {
  const lines = table.differences.map((difference) => {
    const key = Object.entries(difference.key).map(([name, value]) => `${name}=${value}`);
    return `${[nameOf(table), ...key].join(" ")}: ${explain(difference)}`;
  });
  const unshown = table.differing - lines.length;
  return unshown > 0 ? [...lines, `${nameOf(table)}: and ${unshown} more`] : lines;
}

function explain({ problem, reason, columns = {} }: Difference): string {
  const changes = Object.entries(columns).map(
    ([name, { source, warehouse }]) =>
      `${name} is ${JSON.stringify(source)} in the database and ${JSON.stringify(warehouse)} in the warehouse`,
  );
  return {
    changed: changes.join("; "),
    missing: "it is not in the warehouse",
    extra: "it is not in the database",
    repeated: "the database has more than one row with this key",
    unreadable: `the model cannot read it: ${reason}`,
  }[problem];
}
