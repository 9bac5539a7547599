import { Zone } from "../calendar/mod.ts";
import type { Cube, Filter, Query } from "../model/mod.ts";
import { planEachRange } from "./compared.ts";
import { Conditions, conjuncts, membersIn } from "./conditions.ts";
import { invalid } from "./errors.ts";
import type { Figure, Term } from "./figures.ts";
import { FILTERS_MAX } from "./limits.ts";
import { Members } from "./members.ts";
import { type Field, leavesOf, type Ordering } from "./plan.ts";
import {
  byMerging,
  bySink,
  type Execution,
  type Outline,
  type PlannedQuery,
  type PlanningContext,
} from "./planned.ts";
import { keyFields, type Request, Slice } from "./slice.ts";

/** Runs nothing. */
export function planQuery(query: Query, context: PlanningContext): PlannedQuery {
  const zone = zoneOf(query, context.zone);
  return planEachRange(query, (own) => new Planner(own, { ...context, zone }).plan());
}

class Planner {
  readonly #members: Members;
  readonly #conditions: Conditions;
  /** The cube of the first member. */
  readonly #lead: Cube;
  readonly #fields = new Map<string, Field>();
  readonly #figures = new Map<string, Figure>();

  constructor(
    private readonly query: Query,
    private readonly context: PlanningContext,
  ) {
    const first = query.measures?.[0] ?? query.dimensions?.[0] ?? query.timeDimensions?.[0]?.dimension;
    this.#members = new Members(context.cubes);
    this.#conditions = new Conditions(context, (inner) => planQuery(inner, context));
    this.#lead = this.#members.cubeOf(
      first ?? invalid("A query needs a measure or a dimension. GET /v1/meta lists them"),
    );
  }

  plan(): PlannedQuery {
    const { query, context } = this;
    const { measures = [], dimensions = [], timeDimensions = [] } = query;
    const periods = timeDimensions.flatMap(({ dimension, granularity }) =>
      granularity ? `${dimension}.${granularity}` : [],
    );
    for (const name of [...periods, ...dimensions]) this.#fields.set(name, this.#members.dimension(name));
    for (const name of measures) this.#figure(name);
    const shown = [...this.#fields.values(), ...this.#figures.values()];
    const filters = [...this.#ranges(), ...(query.filters ?? []).flatMap(conjuncts)];
    if (shown.length === 0) invalid("A query needs a measure, a dimension or a granularity");
    checkFilterCount(filters.flatMap(membersIn).length);

    const { where = [], having = [] } = Object.groupBy(filters, (filter) => this.#clauseOf(filter));
    const passing = this.#conditions.all(having, (of) => ({ of, type: this.#figure(of).type }));
    const order = this.#order();
    const outline: Outline = {
      fields: [...this.#fields.values(), ...(query.ungrouped ? keyFields(this.#lead) : [])],
      figures: [...this.#figures.values()],
      having: passing,
      order,
      limit: query.limit ?? null,
      offset: query.offset ?? 0,
      counted: query.total === true,
    };
    const request = {
      query,
      context,
      fields: [...this.#fields.keys()],
      filters: where,
      members: this.#members,
      conditions: this.#conditions,
    };
    const execution = this.#execution(request, outline);
    for (const { where } of execution.plans)
      checkFilterCount(leavesOf(where).length + leavesOf(passing).length);
    return {
      ...execution,
      zone: context.zone,
      columns: Object.fromEntries(shown.map(({ name, type }) => [name, type])),
    };
  }

  /** Leaves all that it can to one plan, since a sink has no limit on the groups that it sorts and filters. */
  #execution(request: Request, outline: Outline): Execution {
    const { figures, having, order } = outline;
    const terms = [
      ...new Map(figures.flatMap((figure) => figure.terms).map((term) => [term.total.name, term])).values(),
    ];
    const parts = [
      ...Map.groupBy(terms, ({ cube, over, previous }) => `${cube.name} ${over} ${previous}`).values(),
    ];
    const isPlain = ({ over, previous }: Term): boolean => over === "period" && !previous;
    // With no measure shown, the rows are the lead's.
    if (!this.query.measures?.length && !terms.some((term) => term.cube === this.#lead && isPlain(term)))
      parts.push([]);
    const cubeOf = (part: readonly Term[]): Cube => part[0]?.cube ?? this.#lead;
    this.#checkCubes(request, parts.map(cubeOf));
    const slices = new Map<Cube, Slice>();
    const sliceOf = (part: readonly Term[]): Slice =>
      slices.getOrInsertComputed(cubeOf(part), (cube) => new Slice(cube, request));

    const [only = []] = parts;
    const isOnePlan = parts.length === 1 && only.every(isPlain) && !sliceOf(only).crossing;
    const deciding = [...order.map(({ name }) => name), ...leavesOf(having).map(({ of }) => of)];
    const isComputed = (name: string): boolean => (this.#figures.get(name)?.terms.length ?? 1) > 1;
    if (this.query.ungrouped && !(isOnePlan && cubeOf(only) === this.#lead))
      invalid(
        "Detail rows are of one cube, and show no bridged dimension and no other period: leave out ungrouped",
      );
    if (isOnePlan && !deciding.some(isComputed)) return bySink(sliceOf(only).plan(only), outline);
    if (leavesOf(having).some(({ test }) => test === "inPlan"))
      invalid("Cannot use inQuery on a measure of this query: use equals");
    return byMerging(
      parts.map((part) => sliceOf(part).read(part)),
      outline,
      (term) => sliceOf([term]).extraScale(term),
    );
  }

  #checkCubes({ fields, filters }: Request, read: readonly Cube[]): void {
    const cubes = new Set([...read, ...[...this.#figures.keys()].map((name) => this.#members.cubeOf(name))]);
    const times = (this.query.timeDimensions ?? []).map(({ dimension }) => dimension);
    const stray = [...fields, ...times, ...filters.flatMap(membersIn)].find(
      (name) => !cubes.has(this.#members.cubeOf(name)),
    );
    if (stray)
      invalid(
        `Cannot use ${stray} with members of ${this.#lead.name}: add a measure of its cube, or ask each cube on its own`,
      );
  }

  #ranges(): Filter[] {
    return (this.query.timeDimensions ?? []).flatMap(({ dimension, dateRange }): Filter[] => {
      if (!/time|date/.test(this.#members.dimension(dimension).type.kind))
        invalid(`Cannot use ${dimension} in timeDimensions: it is not a time`);
      return dateRange ? [{ member: dimension, operator: "inDateRange", values: [dateRange].flat() }] : [];
    });
  }

  #figure(name: string): Figure {
    return this.#figures.getOrInsertComputed(name, () => this.#members.measure(name));
  }

  #clauseOf(filter: Filter): "where" | "having" {
    const kinds = new Set(membersIn(filter).map((member) => this.#members.isMeasure(member)));
    if (kinds.size > 1) invalid("Cannot filter a measure and a dimension within one or");
    return kinds.has(true) ? "having" : "where";
  }

  /** The order asked for, or Cube's default, and then enough more that pages never overlap. */
  #order(): Ordering[] {
    const { order = {}, ungrouped } = this.query;
    const asked: readonly (readonly [string, string])[] = Array.isArray(order)
      ? order
      : Object.entries(order);
    const orderings = asked.map(([name, direction]) => ({
      name: this.#sortable(name),
      descending: direction === "desc",
    }));
    const [measure] = this.query.measures ?? [];
    if (asked.length === 0 && !ungrouped && measure && !this.#fields.values().some(({ grain }) => grain)) {
      orderings.push({ name: measure, descending: true });
    }
    const rest = [...this.#fields.keys(), ...(ungrouped ? this.#lead.table.key : [])].filter(
      (name) => !orderings.some((ordering) => ordering.name === name),
    );
    return [...orderings, ...rest.map((name) => ({ name, descending: false }))];
  }

  #sortable(name: string): string {
    if (this.#members.isMeasure(name)) return this.#figure(name).name;
    if (this.#fields.has(name)) return name;
    const member = this.#members.dimension(name);
    const period = this.#fields
      .values()
      .find((field) => field.grain && field.name.startsWith(`${name.split(".", 2).join(".")}.`));
    if (period) return period.name;
    if (!this.query.ungrouped) invalid(`Cannot order by ${name}: add it to dimensions`);
    this.#fields.set(name, member);
    return name;
  }
}

/** Called before planning, which each cube repeats, and after, when one filter may have become many tests. */
function checkFilterCount(count: number): void {
  if (count > FILTERS_MAX) invalid(`A query may have at most ${FILTERS_MAX} filters`);
}

function zoneOf({ timezone }: Query, usual: Zone): Zone {
  try {
    return timezone === undefined || timezone === usual.timezone ? usual : new Zone(timezone);
  } catch {
    return invalid(`There is no time zone "${timezone?.slice(0, 100)}": use a name such as Asia/Shanghai`);
  }
}
