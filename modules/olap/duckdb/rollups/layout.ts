// How rollups are stored: a table for each, whose rows are in parts. A part is written once and never changed.
import { createHash } from "node:crypto";
import { DAY_MS, type Zone } from "../../../calendar/mod.ts";
import type { Measure, Rollup } from "../../../model/mod.ts";
import { totalSql } from "../../sql/compiler.ts";
import { quote } from "../../sql/dialect.ts";
import { DuckDbDialect } from "../dialect.ts";
import { qualified } from "../layout.ts";

/** Rollups of another format are built again. */
export const ROLLUP_FORMAT = 1;
export const TABLE_PREFIX = "_rollup_";
export const HOUR_MS = DAY_MS / 24;
/** A part of different values marks each with the days that have it, as the bits of one word. */
export const DAYS_PER_PART_MAX = 64;

/** The first hours of a day, or all 24, as one part has them. */
export interface Piece {
  readonly day: number;
  readonly fromMs: number;
  readonly toMs: number;
  readonly part: number;
  /** Its share of the part's rows. */
  readonly rows: number;
}

export const isWholeDay = ({ fromMs, toMs }: Piece): boolean => toMs - fromMs === DAY_MS;

/** Follows from all that decides its rows, so a changed declaration never meets the old one's. */
export function tableNameOf({ table, by, totals, grain }: Rollup, zone: Zone): string {
  const declared = JSON.stringify([ROLLUP_FORMAT, zone.timezone, table.name, by, totals, grain]);
  return TABLE_PREFIX + createHash("sha256").update(declared).digest("hex").slice(0, 16);
}

export const totalColumn = ({ aggregate, column }: Measure): string => quote(`_${aggregate}_${column ?? ""}`);

/** The rows of a piece. Their time is the start of their hour or day. */
export function pieceSql({ table, by, totals, grain }: Rollup, piece: Piece): string {
  const { fromMs, toMs, part } = piece;
  const time = quote(`${table.time}`);
  const start = grain === "hour" ? `${time} - (${time} - ${fromMs}) % ${HOUR_MS}` : `${fromMs}::BIGINT`;
  const figures = totals.map(
    (total) =>
      `${totalSql(total.aggregate, total.column && quote(total.column), new DuckDbDialect())} AS ${totalColumn(total)}`,
  );
  const selected = totals.length > 0 ? [`${start} AS ${time}`, ...figures] : [`${bitsOf([piece])} AS _days`];
  const groups = [...by.map(quote), ...(totals.length > 0 ? [start] : [])];
  return `SELECT ${part} AS _part, ${[...by.map(quote), ...selected]} FROM ${qualified(table.name)}
    WHERE ${time} >= ${fromMs} AND ${time} < ${toMs} GROUP BY ${groups}`;
}

/** One part with the different values of all these pieces. */
export function mergedSql(name: string, rollup: Rollup, pieces: readonly Piece[], part: number): string {
  const by = rollup.by.map(quote);
  const kept = Array.from(byPart(pieces), ([own, days]) => `WHEN ${own} THEN ${bitsOf(days)}`);
  return `SELECT ${part} AS _part, ${by}, bit_or(_days & CASE _part ${kept.join(" ")} END) AS _days
    FROM ${rowsSql(name, rollup, pieces)} GROUP BY ${by}`;
}

/** A relation with the stored rows of these pieces. */
export function rowsSql(name: string, { totals }: Rollup, pieces: readonly Piece[]): string {
  const parts = byPart(pieces);
  const onDays = Array.from(parts, ([part, own]) => `_part = ${part} AND _days & ${bitsOf(own)} != 0`);
  const narrowed = totals.length > 0 ? "" : ` AND (${onDays.join(" OR ")})`;
  return `(FROM ${qualified(name)} WHERE _part IN (${[...parts.keys()]})${narrowed})`;
}

export const sweepSql = (name: string, kept: readonly number[], lastPart: number): string =>
  `DELETE FROM ${qualified(name)} WHERE _part NOT IN (${[0, ...kept]}) AND _part <= ${lastPart}`;

export const byPart = (pieces: Iterable<Piece>): Map<number, Piece[]> =>
  Map.groupBy(pieces, ({ part }) => part);

function bitsOf(pieces: readonly Piece[]): string {
  return `${pieces.reduce((bits, { day }) => bits | (1n << BigInt(day % DAYS_PER_PART_MAX)), 0n)}::UBIGINT`;
}
