import type { Calendar, ColumnKind, Computed, Picks, Shape, Value } from "../model/mod.ts";
import { storable } from "./text.ts";

/** What model functions run with. */
export interface Environment {
  readonly calendar: Calendar;
  /** A model function failed on these arguments. The stream goes on, and the failure is kept as a dead letter. */
  fault(reason: string, input: unknown): void;
}

export interface PickSources {
  /** The source of an expression for each output column. */
  readonly sources: Record<string, string>;
  readonly scope: Record<string, unknown>;
}

/** Source for `generate`: a named pick reads the variable `first`, and a computed one gets `first` and `second`. */
export function pickSources(
  picks: Picks,
  environment: Environment,
  first: string,
  second?: string,
): PickSources {
  const sources: Record<string, string> = {};
  const scope: Record<string, unknown> = { calendar: environment.calendar };
  for (const [name, picked] of Object.entries(picks)) {
    if (typeof picked === "string") {
      sources[name] = `${first}.${picked}`;
    } else {
      scope[`compute_${name}`] = guarded(name, picked, environment);
      sources[name] = `compute_${name}(${first}, ${second ? `${second}, ` : ""}calendar)`;
    }
  }
  return { sources, scope };
}

const isText = (value: unknown): boolean => typeof value === "string";
const within =
  (limit: number) =>
  (value: unknown): boolean =>
    Number.isInteger(value) && Math.abs(value as number) <= limit;

const FITS: Record<ColumnKind, (value: unknown) => boolean> = {
  id: isText,
  text: isText,
  integer: Number.isSafeInteger,
  decimal: Number.isSafeInteger,
  time: within(2.6e14),
  date: within(3e6),
  flag: (value) => typeof value === "boolean",
  hash: (value) => typeof value === "bigint",
};

function guarded(
  name: string,
  { type, compute }: Computed,
  environment: Environment,
): (...args: unknown[]) => Value {
  const run = compute as (...args: unknown[]) => Value | undefined;
  const fits = FITS[type.kind];
  return (first, second, third) => {
    try {
      const value = run(first, second, third) ?? null;
      if (value === null || fits(value)) return typeof value === "string" ? storable(value) : value;
      environment.fault(`Cannot compute ${name}: ${value} does not fit its type, ${type.kind}`, first);
    } catch (error) {
      environment.fault(`Cannot compute ${name}: ${error}`, first);
    }
    return null;
  };
}

/** The columns of `from` that picks depend on. A function may read any of them. */
export function columnsRead(picks: Picks, from: Shape): string[] {
  const names = Object.values(picks).filter((picked) => typeof picked === "string");
  return names.length === Object.keys(picks).length ? names : Object.keys(from.columns);
}
