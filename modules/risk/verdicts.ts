import {
  type Cube,
  originsOf,
  type Period,
  type Query,
  type Risk,
  type RiskList,
  type RiskRule,
  type Row,
} from "../model/mod.ts";
import type { Warehouse } from "../runtime/mod.ts";
import {
  cubeOf,
  filtersOf,
  isBlacklisted,
  isOn,
  listsAbout,
  MANUAL,
  memberOf,
  ownDimensions,
} from "./lists.ts";
import type { Entry, Rulings } from "./rulings.ts";
import { SUBJECTS, type SubjectsNote } from "./subjects.ts";
import { Tallies } from "./tallies.ts";

const DETAIL_ROWS = 100;

export interface Evidence {
  readonly list: RiskList;
  readonly rule: RiskRule;
  readonly period: Period;
  readonly figures: Row;
  readonly isOn: boolean;
  /** Gives the newest of the rows that were counted. */
  readonly details: Query;
}

export interface Verdict {
  readonly isBlacklisted: boolean;
  readonly reasons: readonly string[];
  readonly listed: Entry | null;
  readonly cleared: Entry | null;
  readonly evidence: readonly Evidence[];
}

/** Says of one subject what the reports say of all. */
export class Verdicts {
  /** The source tables that verdicts rest on. */
  readonly origins: readonly string[];
  readonly #tallies: readonly Tallies[];

  constructor(
    private readonly risk: Risk,
    private readonly rulings: Rulings,
    private readonly warehouse: Warehouse,
  ) {
    const { cubes } = warehouse.parts.model;
    this.#tallies = listsAbout(risk).map((list) => new Tallies(list, cubeOf(list, cubes) as Cube, warehouse));
    this.origins = [...new Set(this.#tallies.flatMap(({ cube }) => originsOf(cube.table, [])))];
  }

  async on(subject: string, periodOf: (days: number) => Period): Promise<Verdict> {
    const [ruleOf, listed, cleared] = await Promise.all([
      this.rulings.rules(),
      this.rulings.entry("blacklist", subject),
      this.rulings.entry("cleared", subject),
      this.#hearOthers(),
    ]);
    const gather = async (tallies: Tallies): Promise<Evidence> => {
      const { list, cube } = tallies;
      const rule = ruleOf(list);
      const period = periodOf(rule.windowDays);
      const figures = await tallies.figuresOf(subject, period, rule);
      const details: Query = {
        dimensions: ownDimensions(cube).map((name) => memberOf(list, name)),
        filters: filtersOf(list, period, [subject]),
        order: { [memberOf(list, "time")]: "desc" },
        ungrouped: true,
        limit: DETAIL_ROWS,
      };
      return { list, rule, period, figures, isOn: isOn(list, figures, rule.min), details };
    };
    const evidence = await Promise.all(this.#tallies.map(gather));
    const reasons = [
      ...evidence.flatMap(({ list, isOn }) => (isOn ? list.name : [])),
      ...(listed ? [MANUAL] : []),
    ];
    return {
      isBlacklisted: isBlacklisted(this.risk, reasons, cleared !== null),
      reasons,
      listed,
      cleared,
      evidence,
    };
  }

  async #hearOthers(): Promise<void> {
    const { bulletin } = this.warehouse;
    if (!bulletin) return;
    const notes = await bulletin.read<SubjectsNote>(SUBJECTS);
    for (const tallies of this.#tallies) tallies.hear(notes);
  }
}
