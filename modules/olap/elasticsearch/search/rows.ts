// Plans that are not grouped. Their pages are read with `search_after`, which has no limit of depth.
import type { estypes } from "@elastic/elasticsearch";
import type { Row, Value } from "../../../model/mod.ts";
import { ALL_TIME, type Plan, rowOrder } from "../../../query/mod.ts";
import type { TakeRows } from "../../sink.ts";
import { fieldOf, fromStored, isText, typeOf } from "../fields.ts";
import { isLong, WHOLE_TEXTS } from "../long-texts.ts";
import { Cells } from "./grains.ts";
import { HITS_PER_PAGE, ROWS_HELD_MAX, tooLarge } from "./limits.ts";
import { ownTotal } from "./own-totals.ts";
import type { Reading } from "./reading.ts";
import { sortingOf } from "./sorts.ts";
import { Top } from "./top.ts";
import { memberOf, type Source } from "./view.ts";

type Hit = estypes.SearchHit<Source>;

/** A long text may sort a little wrongly, but only among hits that have one too. */
const isInPlace = ({ sort = [] }: Hit): boolean => !sort.some(isLong);

export async function readRows(plan: Plan, { view, query }: Reading): Promise<Row[]> {
  const { sort, isPlans } = sortingOf(plan);
  let { offset } = plan;
  let after: Hit["sort"];
  const page = async (size: number, _source: false | string[]): Promise<readonly Hit[]> =>
    (await view.search({ query, sort, search_after: after, size, _source })).hits;

  while (isPlans && offset >= HITS_PER_PAGE) {
    const hits = await page(HITS_PER_PAGE, false);
    const last = hits.findLastIndex(isInPlace);
    if (last === -1) break;
    offset -= last + 1;
    after = hits[last]?.sort;
  }

  const top = new Top({ ...plan, offset });
  const { members, read } = rowReader(plan);
  const wanted = isPlans ? offset + (plan.limit ?? Infinity) : Infinity;
  for (let size = Math.min(wanted, HITS_PER_PAGE); ; size = HITS_PER_PAGE) {
    const hits = await page(size, members);
    for (const hit of hits) {
      top.add(read(hit._source));
      if (isPlans && top.isFull && isInPlace(hit)) return top.rows();
    }
    if (hits.length < size) return top.rows();
    after = hits.at(-1)?.sort;
  }
}

/** The same a page at a time, for a plan whose order the server can give. */
export async function scanRows(plan: Plan, { view, query }: Reading, take: TakeRows): Promise<void> {
  const { sort } = sortingOf(plan);
  const { members: _source, read } = rowReader(plan);
  const end = plan.offset + (plan.limit ?? Infinity);
  let held: Hit[] = [];
  let after: Hit["sort"];
  for (let passed = 0, isLast = false; !isLast && passed < end; ) {
    const { hits } = await view.search({ query, sort, search_after: after, size: HITS_PER_PAGE, _source });
    [held, after, isLast] = [held.concat(hits), hits.at(-1)?.sort, hits.length < HITS_PER_PAGE];
    const ready = held.splice(0, isLast ? held.length : held.findLastIndex(isInPlace) + 1);
    if (held.length > ROWS_HELD_MAX) tooLarge(`more than ${ROWS_HELD_MAX} rows`);
    const rows = ready.map((hit) => read(hit._source)).sort(rowOrder(plan));
    await take(rows.slice(Math.max(0, plan.offset - passed), end - passed));
    passed += rows.length;
  }
}

/** The members of a document's source that the plan needs, and how they become its row. */
function rowReader({ table, fields, totals, zone }: Plan): { members: string[]; read(source?: Source): Row } {
  const members = new Set<string>();
  const getter = (column: string | null): ((source?: Source) => Value) => {
    if (column === null) return () => null;
    const type = typeOf(table, column);
    const field = fieldOf(column, type);
    members.add(field);
    if (isText(type)) members.add(`${WHOLE_TEXTS}.${column}`);
    return (source) => fromStored(memberOf(source?.[WHOLE_TEXTS], column) ?? memberOf(source, field), type);
  };
  const outputs = [
    ...fields.map(({ name, column, grain }) => {
      const cells = grain && new Cells(grain, zone, ALL_TIME);
      const shape = (value: Value): Value => (cells ? cells.periodOf(value as number | null) : value);
      return { name, get: getter(column), shape };
    }),
    ...totals.map((total) => ({
      name: total.name,
      get: getter(total.column),
      shape: (value: Value): Value => ownTotal(total, value),
    })),
  ];
  return {
    members: [...members],
    read(source) {
      const row: Row = {};
      for (const { name, get, shape } of outputs) row[name] = shape(get(source));
      return row;
    },
  };
}
