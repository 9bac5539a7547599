import { type ColumnType, type Cube, type Filter, hasHistory, type Query } from "../model/mod.ts";
import { readBalances } from "./balances.ts";
import { type Crossing, factsPassing, readBridged, weightScale } from "./bridged.ts";
import { type Conditions, membersIn } from "./conditions.ts";
import { invalid } from "./errors.ts";
import type { Term } from "./figures.ts";
import type { Dimension, Members } from "./members.ts";
import { and, type Condition, type Field, isNull, not, type Plan, wholeTable } from "./plan.ts";
import type { PlanningContext } from "./planned.ts";
import { type Reading, readAsIs } from "./reading.ts";
import { Timeline } from "./timeline.ts";

/** What a query asks of each of its cubes alike. */
export interface Request {
  readonly query: Query;
  /** The names of the dimensions to show or sort by. */
  readonly fields: readonly string[];
  /** On dimensions. All must hold. */
  readonly filters: readonly Filter[];
  readonly members: Members;
  readonly conditions: Conditions;
  readonly context: PlanningContext;
}

const NOT_DELETED: Condition = not({ test: "in", of: "is_deleted", values: [true] });

/** One cube's rows, as a query filters and groups them. */
export class Slice {
  /** The bridge whose rows must be read. One that only picks facts is left to the sink. */
  readonly crossing: Crossing | undefined;
  readonly #fields: readonly Field[];
  readonly #where: Condition;

  constructor(
    private readonly cube: Cube,
    private readonly request: Request,
  ) {
    const { query, filters, conditions, context } = request;
    const dimensions = request.fields.map((name) => this.#dimension(name));
    const byBridge = Map.groupBy(filters, (filter) => this.#bridgeOf(filter));
    const bridges = new Set([...byBridge.keys(), ...dimensions.map(({ bridge }) => bridge)]);
    const crossings = [...bridges].flatMap((bridge): Crossing | [] => {
      if (!bridge) return [];
      const [shown, again] = dimensions.filter((dimension) => dimension.bridge === bridge);
      if (again) invalid(`Cannot show ${again.name}: it is ${shown?.name} again`);
      return { bridge, name: shown?.name, where: this.#condition(byBridge.get(bridge) ?? [], bridge.take) };
    });
    const [crossing, another] = crossings.filter(
      ({ bridge, name }) => name || (bridge.weight && !query.ungrouped),
    );
    if (another) invalid(`Cannot group or weigh ${cube.name} by two bridged dimensions at once: use one`);
    this.crossing = crossing;
    this.#fields = [...dimensions, ...(query.ungrouped ? keyFields(cube) : [])];
    this.#where = and(
      this.#condition(byBridge.get(undefined) ?? []),
      ...crossings.filter(({ bridge }) => byBridge.has(bridge)).map((own) => factsPassing(own, context.zone)),
      ...(query.asOf === undefined ? [] : [standingAt(query.asOf, cube, conditions)]),
    );
  }

  /** The plan of terms that are all over the same rows, with no order or limit. */
  plan(terms: readonly Term[]): Plan {
    const { query, context } = this.request;
    const closes = terms[0]?.over === "closing";
    // A cube may show only current versions, unless it is asked about another time.
    const fixed = Object.entries(this.cube.where)
      .filter(([of]) => of !== "valid_to" || !(closes || query.asOf !== undefined))
      .map(
        ([of, value = null]): Condition =>
          value === null ? isNull(of) : { test: "in", of, values: [value] },
      );
    return {
      ...wholeTable(this.cube.table, context.zone),
      fields: this.#fields,
      grouped: !query.ungrouped,
      totals: terms.map(({ total }) => total),
      where: and(...fixed, this.#where, ...(closes ? [NOT_DELETED] : [])),
    };
  }

  read(terms: readonly Term[]): Reading {
    const { crossing } = this;
    const read = (plan: Plan): Reading => (crossing ? readBridged(plan, crossing) : readAsIs(plan));
    const { over = "period", previous = false } = terms[0] ?? {};
    if (over === "period" && !previous) return read(this.plan(terms));
    const timeline = new Timeline(this.plan(terms), this.#axis(terms), this.request.context.nowMs);
    const span = previous ? timeline.spanBefore : timeline.span;
    const until = over === "closing" ? "valid_to" : null;
    const reading =
      over === "period" ? read(timeline.within(span)) : readBalances(timeline, span, until, read);
    return previous ? timeline.movedOn(reading) : reading;
  }

  extraScale({ total }: Term): number {
    return this.crossing && total.aggregate === "sum" ? weightScale(this.crossing.bridge) : 0;
  }

  /** The column along which periods follow each other. */
  #axis([term]: readonly Term[]): string {
    const { table } = this.cube;
    const named = this.request.query.timeDimensions?.[0]?.dimension;
    const period = this.#fields.find(({ grain }) => grain) ?? (named ? this.#dimension(named) : undefined);
    const column = term?.over === "closing" ? table.time : (period?.column ?? table.time);
    if (column !== null && table.columns[column]?.kind === "time") return column;
    return invalid(`Cannot compute ${term?.total.name}: it needs a time dimension that is not a plain date`);
  }

  #dimension(name: string): Dimension {
    return this.request.members.shared(name, this.cube);
  }

  #bridgeOf(filter: Filter): Dimension["bridge"] {
    const bridges = new Set(membersIn(filter).map((member) => this.#dimension(member).bridge));
    if (bridges.size > 1) invalid("Cannot filter a bridged dimension and another within one or");
    return [...bridges][0];
  }

  #condition(filters: readonly Filter[], column?: string): Condition {
    return this.request.conditions.all(filters, (member) => {
      const { type, grain, ...dimension } = this.#dimension(member);
      if (grain) invalid(`Cannot filter ${member}: filter the time itself, without its granularity`);
      return { of: column ?? dimension.column, type };
    });
  }
}

export function keyFields({ table }: Cube): Field[] {
  return table.key.map((column) => ({ name: column, column, type: table.columns[column] as ColumnType }));
}

function standingAt(time: string, cube: Cube, conditions: Conditions): Condition {
  if (!hasHistory(cube.table)) invalid(`Cannot use asOf with ${cube.name}: its table keeps no history`);
  const by = (of: string): Condition =>
    conditions.all([{ member: "asOf", operator: "lte", values: [time] }], () => ({
      of,
      type: { kind: "time" },
    }));
  return and(by("valid_from"), not(by("valid_to")), NOT_DELETED);
}
