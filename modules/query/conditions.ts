import type { ColumnType, Filter, MemberFilter, Query } from "../model/mod.ts";
import { familyOf } from "../model/mod.ts";
import { invalid } from "./errors.ts";
import { MemberTests } from "./filters.ts";
import { and, type Condition, or, type Plan } from "./plan.ts";
import type { PlannedQuery, PlanningContext } from "./planned.ts";

/** What a filter's member is in a plan. */
export type Operand = (member: string) => { readonly of: string; readonly type: ColumnType };

/** Turns trees of filters into conditions. */
export class Conditions {
  constructor(
    private readonly context: PlanningContext,
    private readonly planInner: (query: Query) => PlannedQuery,
  ) {}

  all(filters: readonly Filter[], operand: Operand): Condition {
    return and(...filters.map((filter) => this.#one(filter, operand)));
  }

  #one(filter: Filter, operand: Operand): Condition {
    if ("and" in filter) return this.all(filter.and, operand);
    if ("or" in filter) return or(...filter.or.map((inner) => this.#one(inner, operand)));
    const { of, type } = operand(filter.member);
    if (filter.operator === "inQuery") return { test: "inPlan", of, plan: this.#subquery(filter, type) };
    return new MemberTests(filter.member, of, type, this.context.zone, this.context.nowMs).condition(filter);
  }

  #subquery({ member, query }: MemberFilter, type: ColumnType): Plan {
    const { plans, columns, rowwise } = this.planInner(
      query ?? invalid(`Cannot filter ${member}: inQuery needs a query`),
    );
    const plan = plans[0] as Plan;
    const [field] = plan.fields;
    if (!rowwise)
      invalid(`Cannot filter ${member}: the query of inQuery may use only the plain members of one cube`);
    if (Object.keys(columns).length !== 1 || !field || field.grain || familyOf(field.type) !== familyOf(type))
      invalid(`Cannot filter ${member}: the query of inQuery must give one dimension of the same type`);
    return plan.limit === null && plan.offset === 0 ? { ...plan, order: [] } : plan;
  }
}

export function conjuncts(filter: Filter): Filter[] {
  return "and" in filter ? filter.and.flatMap(conjuncts) : [filter];
}

export function membersIn(filter: Filter): string[] {
  if ("member" in filter) return [filter.member];
  return ("and" in filter ? filter.and : filter.or).flatMap(membersIn);
}
