import type { Check } from "./check.ts";
import { type Cube, checkRatios } from "./cube.ts";
import { ModelError } from "./errors.ts";
import { fullNameOf, inputsOf, type Node, type SourceSpec, type SourceTableSpec } from "./node.ts";
import { probeFunctions } from "./probe.ts";
import type { BareReport, Report } from "./report.ts";
import { checkedRetention, type RetentionDays, withinRetention } from "./retention.ts";
import type { Risk } from "./risk.ts";
import type { TableSpec } from "./table.ts";

export interface ModelOptions {
  /** Where a day begins, and how times without an offset are read. UTC by default. */
  readonly timezone?: string;
  /** The tables to store, beside those that the cubes read. */
  readonly tables?: readonly TableSpec[];
  readonly cubes?: readonly Cube[];
  readonly reports?: readonly Report[];
  readonly bareReports?: readonly BareReport[];
  readonly checks?: readonly Check[];
  readonly risk?: Risk | null;
  readonly retentionDays?: RetentionDays;
}

export interface Model extends Required<ModelOptions> {
  readonly sources: readonly SourceSpec[];
  readonly sourceTables: readonly SourceTableSpec[];
  /** Every step, each after its inputs. State goes by this order, so it follows from the tables' names alone. */
  readonly nodes: readonly Node[];
  /** A stack trace, which leads to the source files of its functions. */
  readonly declaredAt: string;
}

export function model({
  timezone = "UTC",
  cubes = [],
  reports = [],
  checks = [],
  ...options
}: ModelOptions): Model {
  const read = cubes.flatMap((cube) => [cube, ...Object.values(cube.bridges)]).map(({ table }) => table);
  const tables = distinct("tables", [
    ...(options.tables ?? []),
    ...read,
    ...checks.flatMap((check) => check.tables),
  ]);
  checkRatios(cubes);
  const retentionDays = checkedRetention(options.retentionDays ?? {}, tables, cubes);
  const nodes = nodesOf(tables);
  probeFunctions([...nodes], tables);
  const sourceTables = [...nodes].flatMap((node) => (node.kind === "sourceTable" ? [node.table] : []));
  const eventSources = [...nodes].flatMap((node) => (node.kind === "split" ? [node.source] : []));
  distinct(
    "tables",
    [...nodes].filter((node) => node.kind === "table"),
  );
  return {
    timezone,
    tables,
    cubes: distinct("cubes", cubes),
    reports: distinct("reports", reports, (report) => report.path),
    bareReports: distinct("bare reports", options.bareReports ?? [], (report) => report.path),
    checks: distinct("checks", checks).map((check) => withinRetention(check, retentionDays)),
    risk: options.risk ?? null,
    retentionDays,
    sources: distinct<SourceSpec>("sources", [...eventSources, ...sourceTables.map((table) => table.source)]),
    sourceTables: distinct("source tables", sourceTables, fullNameOf),
    nodes: [...nodesOf(tables.toSorted((a, b) => (a.name < b.name ? -1 : 1)))],
    declaredAt: new Error().stack ?? "",
  };
}

function nodesOf(tables: readonly TableSpec[]): Set<Node> {
  const nodes = new Set<Node>();
  const visit = (node: Node): void => {
    if (nodes.has(node)) return;
    inputsOf(node).forEach(visit);
    nodes.add(node);
  };
  for (const table of tables) [table.node, ...table.lookups.map((lookup) => lookup.dimension)].forEach(visit);
  return nodes;
}

function distinct<T extends object>(
  what: string,
  items: readonly T[],
  nameOf = (item: T): unknown => "name" in item && item.name,
): T[] {
  const unique = [...new Set(items)];
  for (const [name, namesakes] of Map.groupBy(unique, nameOf)) {
    if (namesakes.length > 1) throw new ModelError(`Cannot have two ${what} named ${name}`);
  }
  return unique;
}
