import type { z } from "zod";
import type { Calendar } from "./calendar.ts";
import type { ColumnType, Row, Value } from "./column.ts";
import type { Query } from "./query.ts";

/** A report's column has a stored type, or is a list of texts. Only SQL gives floats. */
export type AnswerType = ColumnType | { readonly kind: "list" | "float"; readonly scale?: undefined };
export type ReportColumns = Readonly<Record<string, { readonly type: AnswerType }>>;
export type ReportRow = Readonly<Record<string, Value | readonly string[]>>;

/** An array in JSON, and one cell in CSV. */
export const list = (): ReportColumns[string] => ({ type: { kind: "list" } });

/** The time that a report covers. */
export interface Period {
  readonly fromMs: number;
  /** Exclusive. */
  readonly toMs: number;
  /** The same, ready for a query's `dateRange`. */
  readonly dateRange: readonly [string, string];
}

export interface ReportContext<Params> {
  readonly params: Params;
  readonly period: Period;
  /** What the period would be if the report covered this many days. `from` and `to` still win. */
  lookingBack(days: number): Period;
  /** The most rows wanted. Rows past it are cut, so a report need not heed it. */
  readonly limit: number | undefined;
  readonly calendar: Calendar;
  /** Answers a query with stored values (cents, epoch milliseconds), keyed by member name without its cube. */
  ask(query: Query): Promise<Row[]>;
  /** Gives texts as escaped HTML, with `<em>` around what `match` would find of this search. */
  highlighter(search: string): (text: string) => string;
}

export interface ReportOptions<Shape extends z.ZodRawShape> {
  readonly description: string;
  /** Query-string parameters, beside `date`, `from`, `to`, `limit` and `format`. */
  readonly params?: Shape;
  /** How many days, ending on `date`, the report covers. One by default. */
  readonly days?: number;
  readonly limit?: number;
  readonly columns: ReportColumns | ((params: z.output<z.ZodObject<Shape>>) => ReportColumns);
  run(context: ReportContext<z.output<z.ZodObject<Shape>>>): Promise<ReportRow[]>;
}

/** A named answer, served at `/v1/bi/{path}`. */
export interface Report extends ReportOptions<z.ZodRawShape> {
  readonly path: string;
}

export function report<Shape extends z.ZodRawShape = Record<never, never>>(
  path: string,
  options: ReportOptions<Shape>,
): Report {
  // The engine parses the parameters with this report's own shape before it calls back.
  return { path, ...(options as unknown as ReportOptions<z.ZodRawShape>) };
}

export interface BareReportOptions<Shape extends z.ZodRawShape, Reply> {
  readonly description: string;
  /** The parameter that names the day. `date` by default. */
  readonly dateParam?: string;
  /** Any others are ignored, since such a client cannot be mended. */
  readonly params?: Shape;
  readonly reply: z.ZodType<Reply>;
  run(context: ReportContext<z.output<z.ZodObject<Shape>>>): Promise<NoInfer<Reply>>;
}

/** A report on one day for a client that exists already. It is served at `/{path}`, in whatever JSON that client expects. */
export interface BareReport extends BareReportOptions<z.ZodRawShape, unknown> {
  readonly path: string;
}

export function bareReport<Reply, Shape extends z.ZodRawShape = Record<never, never>>(
  path: string,
  options: BareReportOptions<Shape, Reply>,
): BareReport {
  return { path, ...(options as unknown as BareReportOptions<z.ZodRawShape, unknown>) };
}

/** Thrown by a report that cannot answer with these parameters. The message says what to change. */
export class ReportError extends Error {
  override readonly name = "ReportError";
}
