import type { Control } from "../control/mod.ts";
import {
  id,
  integer,
  type Model,
  model,
  type Period,
  type Report,
  type ReportContext,
  type ReportRow,
  type Risk,
  type RiskList,
  type Row,
  report,
  list as texts,
  z,
} from "../model/mod.ts";
import { checkRisk } from "./check.ts";
import {
  figuresIn,
  figuresQuery,
  filtersOf,
  isBlacklisted,
  isOn,
  listsAbout,
  MANUAL,
  measuresOf,
  memberOf,
} from "./lists.ts";
import { Rulings } from "./rulings.ts";

type Ask = ReportContext<unknown>["ask"];

/** The model, with a report for each of its risk lists and one for the blacklist. */
export function withRiskReports(declared: Model, control: Control, now: () => number): Model {
  const { risk } = declared;
  if (!risk) return declared;
  checkRisk(risk, declared.cubes);
  const rulings = new Rulings(control, now);
  const added = [
    ...risk.lists.map((list) => listReport(risk, list, rulings)),
    blacklistReport(risk, rulings),
  ];
  return model({ ...declared, reports: [...declared.reports, ...added] });
}

function listReport(risk: Risk, list: RiskList, rulings: Rulings): Report {
  const namings = Object.entries(list.naming ?? {});
  const min = z.coerce.number("must be a whole number").int().nonnegative();
  return report(`risk/${list.name}`, {
    description: list.description,
    params: { ...risk.ignoredParams, min: min.optional().describe("In place of the stored rule's") },
    columns: {
      [list.subject]: id(),
      ...Object.fromEntries(Object.keys(measuresOf(list)).map((name) => [name, integer()])),
      ...Object.fromEntries(namings.map(([name]) => [name, texts()])),
    },
    async run({ ask, lookingBack, params, limit }) {
      const rule = (await rulings.rules())(list);
      const period = lookingBack(rule.windowDays);
      let rows: ReportRow[] = (await subjectsOn(list, ask, period, params.min ?? rule.min)).slice(0, limit);
      for (const naming of namings) rows = await withNames(rows, list, naming, ask, period);
      return rows;
    },
  });
}

function blacklistReport(risk: Risk, rulings: Rulings): Report {
  return report("risk/blacklist", {
    description: `Those on ${risk.listsMin} or more risk lists or listed by hand, unless cleared by hand`,
    params: { ...risk.ignoredParams },
    columns: { [risk.subject]: id(), reasons: texts() },
    async run({ ask, lookingBack }) {
      const [ruleOf, listed, cleared] = await Promise.all([
        rulings.rules(),
        rulings.entries("blacklist"),
        rulings.entries("cleared"),
      ]);
      const lists = listsAbout(risk).map(async (list) => {
        const { windowDays, min } = ruleOf(list);
        const rows = await subjectsOn(list, ask, lookingBack(windowDays), min);
        return [list.name, rows.map((row) => String(row[list.subject]))] as const;
      });
      const reasonsOf = new Map<string, string[]>();
      for (const [reason, subjects] of [...(await Promise.all(lists)), [MANUAL, listed.keys()] as const])
        for (const subject of subjects) reasonsOf.getOrInsert(subject, []).push(reason);
      return [...reasonsOf]
        .filter(([subject, reasons]) => isBlacklisted(risk, reasons, cleared.has(subject)))
        .sort(
          ([a, aReasons], [b, bReasons]) =>
            bReasons.length - aReasons.length || a.length - b.length || (a < b ? -1 : 1),
        )
        .map(([subject, reasons]) => ({ [risk.subject]: subject, reasons }));
    },
  });
}

async function subjectsOn(list: RiskList, ask: Ask, period: Period, min: number): Promise<Row[]> {
  const enough = { member: memberOf(list, list.counted), operator: "gte", values: [min] } as const;
  const rows = await ask(figuresQuery(list, [...filtersOf(list, period), enough]));
  return rows
    .map((row) => ({ [list.subject]: row[list.subject] ?? null, ...figuresIn(list, row) }))
    .filter((figures) => isOn(list, figures, min));
}

async function withNames(
  rows: readonly ReportRow[],
  list: RiskList,
  [name, dimension]: readonly [string, string],
  ask: Ask,
  period: Period,
): Promise<ReportRow[]> {
  const subjectOf = (row: ReportRow): string => String(row[list.subject]);
  const pairs = await ask({
    dimensions: [memberOf(list, list.subject), memberOf(list, dimension)],
    filters: filtersOf(list, period, rows.map(subjectOf)),
  });
  const bySubject = Map.groupBy(pairs, subjectOf);
  return rows.map((row) => ({
    ...row,
    [name]: (bySubject.get(subjectOf(row)) ?? []).flatMap((pair) => pair[dimension]?.toString() ?? []),
  }));
}
