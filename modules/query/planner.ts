import { Zone } from "../calendar/mod.ts";
import type { ColumnType, Cube, Filter, MemberFilter, Query } from "../model/mod.ts";
import { invalid } from "./errors.ts";
import { MemberTests } from "./filters.ts";
import { FILTERS_MAX } from "./limits.ts";
import { Members } from "./members.ts";
import {
  and,
  type Condition,
  type Field,
  isNull,
  leavesOf,
  type Ordering,
  or,
  type Plan,
  type Total,
} from "./plan.ts";

export interface PlanningContext {
  readonly cubes: readonly Cube[];
  readonly zone: Zone;
  readonly nowMs: number;
}

export interface PlannedQuery {
  readonly plan: Plan;
  /** What was asked for. The plan may have more, to filter or sort by. */
  readonly columns: Readonly<Record<string, ColumnType>>;
}

export function planQuery(query: Query, context: PlanningContext): PlannedQuery {
  return new Planner(query, { ...context, zone: zoneOf(query, context.zone) }).plan();
}

class Planner {
  readonly #members: Members;
  readonly #fields = new Map<string, Field>();
  readonly #totals = new Map<string, Total>();

  constructor(
    private readonly query: Query,
    private readonly context: PlanningContext,
  ) {
    const first = query.measures?.[0] ?? query.dimensions?.[0] ?? query.timeDimensions?.[0]?.dimension;
    this.#members = new Members(
      context.cubes,
      first ?? invalid("A query needs a measure or a dimension. GET /v1/meta lists them"),
    );
  }

  plan(): PlannedQuery {
    const { measures = [], dimensions = [], timeDimensions = [], filters = [], ...query } = this.query;
    const { cube } = this.#members;
    const periods = timeDimensions.flatMap(({ dimension, granularity }) =>
      granularity ? `${dimension}.${granularity}` : [],
    );
    for (const name of [...periods, ...dimensions]) this.#fields.set(name, this.#members.dimension(name));
    for (const name of measures) this.#totals.set(name, this.#members.measure(name));
    const shown = [...this.#fields.values(), ...this.#totals.values()];

    const ranges = timeDimensions.flatMap(({ dimension, dateRange }): Filter[] => {
      if (this.#members.dimension(dimension).type.kind.match(/time|date/) === null) {
        invalid(`Cannot use ${dimension} in timeDimensions: it is not a time`);
      }
      return dateRange ? [{ member: dimension, operator: "inDateRange", values: [dateRange].flat() }] : [];
    });
    if (shown.length === 0) invalid("A query needs a measure, a dimension or a granularity");
    const conditions = Map.groupBy([...ranges, ...filters.flatMap(conjuncts)], (filter) =>
      this.#clauseOf(filter),
    );
    const [where, having] = (["where", "having"] as const).map((clause) =>
      and(...(conditions.get(clause) ?? []).map((filter) => this.#condition(filter))),
    ) as [Condition, Condition];
    if (leavesOf(and(where, having)).length > FILTERS_MAX)
      invalid(`A query may have at most ${FILTERS_MAX} filters`);
    const fixed = Object.entries(cube.where).map(
      ([of, value = null]): Condition => (value === null ? isNull(of) : { test: "in", of, values: [value] }),
    );

    const order = this.#order();
    return {
      columns: Object.fromEntries(shown.map(({ name, type }) => [name, type])),
      plan: {
        table: cube.table,
        fields: [...this.#fields.values()],
        grouped: !query.ungrouped,
        totals: [...this.#totals.values()],
        where: and(...fixed, where),
        having,
        order,
        limit: query.limit ?? null,
        offset: query.offset ?? 0,
        zone: this.context.zone,
      },
    };
  }

  #clauseOf(filter: Filter): "where" | "having" {
    const members = memberFilters(filter).map(({ member }) => this.#members.find(member));
    const measures = members.filter((member) => "aggregate" in member);
    if (measures.length === 0) return "where";
    return measures.length === members.length
      ? "having"
      : invalid("Cannot filter a measure and a dimension within one or");
  }

  #condition(filter: Filter): Condition {
    if ("and" in filter) return and(...filter.and.map((inner) => this.#condition(inner)));
    if ("or" in filter) return or(...filter.or.map((inner) => this.#condition(inner)));
    const member = this.#members.find(filter.member);
    if ("aggregate" in member) this.#totals.set(member.name, member);
    else if (member.grain)
      invalid(`Cannot filter ${member.name}: filter the time itself, without its granularity`);
    const of = "aggregate" in member ? member.name : member.column;
    if (filter.operator === "inQuery")
      return { test: "inPlan", of, plan: this.#subquery(filter, member.type) };
    return new MemberTests(member.name, of, member.type, this.context.zone, this.context.nowMs).condition(
      filter,
    );
  }

  #subquery({ member, query }: MemberFilter, type: ColumnType): Plan {
    const { plan, columns } = planQuery(
      query ?? invalid(`Cannot filter ${member}: inQuery needs a query`),
      this.context,
    );
    const family = (kind: string | undefined): string | undefined => kind?.replace("text", "id");
    const [field] = plan.fields;
    if (Object.keys(columns).length !== 1 || field?.grain || family(field?.type.kind) !== family(type.kind)) {
      invalid(`Cannot filter ${member}: the query of inQuery must give one dimension of the same type`);
    }
    return plan.limit === null && plan.offset === 0 ? { ...plan, order: [] } : plan;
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
    const { table } = this.#members.cube;
    for (const column of ungrouped ? table.key : []) {
      this.#fields.set(column, { name: column, column, type: table.columns[column] as ColumnType });
    }
    const rest = [...this.#fields.keys()].filter(
      (name) => !orderings.some((ordering) => ordering.name === name),
    );
    return [...orderings, ...rest.map((name) => ({ name, descending: false }))];
  }

  #sortable(name: string): string {
    const member = this.#members.find(name);
    if ("aggregate" in member) this.#totals.set(name, member);
    else if (!this.#fields.has(name)) {
      const period = this.#fields.values().find(({ column, grain }) => grain && column === member.column);
      if (period) return period.name;
      if (!this.query.ungrouped) invalid(`Cannot order by ${name}: add it to dimensions`);
      this.#fields.set(name, member);
    }
    return name;
  }
}

function conjuncts(filter: Filter): Filter[] {
  return "and" in filter ? filter.and.flatMap(conjuncts) : [filter];
}

function memberFilters(filter: Filter): MemberFilter[] {
  if ("member" in filter) return [filter];
  return ("and" in filter ? filter.and : filter.or).flatMap(memberFilters);
}

function zoneOf({ timezone }: Query, usual: Zone): Zone {
  try {
    return timezone === undefined || timezone === usual.timezone ? usual : new Zone(timezone);
  } catch {
    return invalid(`There is no time zone "${timezone?.slice(0, 100)}": use a name such as Asia/Shanghai`);
  }
}
