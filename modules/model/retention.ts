import type { Check } from "./check.ts";
import type { Cube } from "./cube.ts";
import { ModelError } from "./errors.ts";
import { hasHistory, type TableSpec } from "./table.ts";

/** By a table's name, how many days before today its rows are kept. `Infinity` is for ever. */
export type RetentionDays = Readonly<Record<string, number>>;

const DAYS_MAX = 36_500;

/** The tables whose rows expire. Refuses any whose expiry would change a figure of the days that are kept. */
export function checkedRetention(
  declared: RetentionDays,
  tables: readonly TableSpec[],
  cubes: readonly Cube[],
): RetentionDays {
  const limited = Object.entries(declared).filter(([, days]) => days !== Infinity);
  for (const [name, days] of limited) {
    const table = tables.find((known) => known.name === name);
    const obstacle =
      Number.isInteger(days) && days >= 0 && days <= DAYS_MAX
        ? obstacleTo(table, tables, cubes)
        : `days must be a whole number from 0 to ${DAYS_MAX}, got ${JSON.stringify(days)}`;
    if (obstacle) throw new ModelError(`Cannot give ${name} a retention: ${obstacle}`);
  }
  return Object.fromEntries(limited);
}

function obstacleTo(
  table: TableSpec | undefined,
  tables: readonly TableSpec[],
  cubes: readonly Cube[],
): string | undefined {
  if (!table) return `the stored tables are ${tables.map(({ name }) => name).join(", ")}`;
  const { time, lookups, node } = table;
  if (time === null || lookups.some(({ take }) => Object.hasOwn(take, time)))
    return "it has no time of its own";
  if (hasHistory(table)) return "its rows are versions, and an old one may still be current";
  const asker = tables.find((other) => other.lookups.some(({ dimension }) => dimension === node));
  if (asker) return `it is a dimension of ${asker.name}`;
  for (const cube of cubes) {
    if (Object.values(cube.bridges).some((bridge) => bridge.table === table))
      return `it is a bridge of the cube ${cube.name}`;
    const [running] = Object.entries(cube.measures).find(([, it]) => it.aggregate === "runningTotal") ?? [];
    if (running && cube.table === table)
      return `${cube.name}.${running} sums all its rows, so take that from an aggregate table`;
  }
  return undefined;
}

/** A row whose partner has expired is no orphan, so a check across tables keeps well clear of the horizon. */
export function withinRetention(check: Check, retentionDays: RetentionDays): Check {
  if (check.rule !== "references" && check.rule !== "agree") return check;
  const { left, right } = check;
  const [own, others] = check.rule === "agree" ? [check.tables, check.tables] : [[left.table], [right.table]];
  const expiring = others.filter(({ name }) => Object.hasOwn(retentionDays, name));
  if (expiring.length === 0) return check;
  const untimed = own.find(({ time }) => time === null);
  if (untimed) {
    throw new ModelError(
      `Cannot check ${check.name}: rows of ${expiring[0]?.name} expire, so ${untimed.name} needs a time`,
    );
  }
  const halves = expiring.map(({ name }) => Math.floor(Number(retentionDays[name]) / 2));
  return { ...check, days: Math.min(check.days ?? 1, ...halves) };
}
