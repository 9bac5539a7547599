// What the reports and the verdicts share, so that they cannot disagree.
import type { Cube, Filter, Period, Query, Risk, RiskList, Row } from "../model/mod.ts";

/** The reason given for a subject that was listed by hand. */
export const MANUAL = "manual";

export const memberOf = ({ cube }: RiskList, name: string): string => `${cube}.${name}`;

export const cubeOf = (list: RiskList, cubes: readonly Cube[]): Cube | undefined =>
  cubes.find(({ name }) => name === list.cube);

/** Those that no bridge leads to. */
export const ownDimensions = ({ dimensions, bridges }: Cube): string[] =>
  Object.keys(dimensions).filter((name) => !Object.hasOwn(bridges, name));

export const listsAbout = ({ lists, subject }: Risk): RiskList[] =>
  lists.filter((list) => list.subject === subject);

/** The measure behind each of a subject's figures. */
export const measuresOf = ({ counted, evidence }: RiskList): Record<string, string> => ({
  count: counted,
  ...evidence,
});

/** Keeps the rows that count, of these subjects or of all. */
export function filtersOf(list: RiskList, period: Period, subjects?: readonly string[]): Filter[] {
  const equals = (name: string, values: readonly string[]): Filter => ({
    member: memberOf(list, name),
    operator: "equals",
    values,
  });
  return [
    { member: memberOf(list, "time"), operator: "inDateRange", values: period.dateRange },
    ...Object.entries(list.where ?? {}).map(([name, value]) => equals(name, [value])),
    subjects ? equals(list.subject, subjects) : { member: memberOf(list, list.subject), operator: "set" },
  ];
}

/** A row for each subject, the highest count first. */
export function figuresQuery(list: RiskList, filters: readonly Filter[]): Query {
  return {
    dimensions: [memberOf(list, list.subject)],
    measures: Object.values(measuresOf(list)).map((measure) => memberOf(list, measure)),
    filters,
  };
}

/** Of a row of that query. A subject with none has zeros. */
export function figuresIn(list: RiskList, row: Row = {}): Row {
  return Object.fromEntries(
    Object.entries(measuresOf(list)).map(([name, measure]) => [name, row[measure] ?? 0]),
  );
}

export const isOn = ({ confirms }: RiskList, figures: Row, min: number): boolean =>
  Number(figures.count) >= min && (confirms?.(figures) ?? true);

/** `reasons` are the lists that a subject is on, and `MANUAL`. */
export const isBlacklisted = ({ listsMin }: Risk, reasons: readonly string[], isCleared: boolean): boolean =>
  !isCleared && (reasons.length >= listsMin || reasons.includes(MANUAL));
