// Plans that are not grouped. The server sorts wherever it can, and pages are read with `search_after`.
import type { estypes } from "@elastic/elasticsearch";
import type { ColumnType, Row, TableSchema } from "../../../model/mod.ts";
import type { Ordering, Plan } from "../../../query/mod.ts";
import { fieldOf, fromStored, isText, lengthFieldOf, typeOf } from "../fields.ts";
import { isLong, WHOLE_TEXTS } from "../long-texts.ts";
import { ALL_TIME } from "../periods.ts";
import { Cells } from "./grains.ts";
import { HITS_PER_PAGE } from "./limits.ts";
import type { Query } from "./logic.ts";
import { ownTotal } from "./own-totals.ts";
import { wholeTextIn } from "./texts.ts";
import { Top } from "./top.ts";
import type { Source, View } from "./view.ts";

type Hit = estypes.SearchHit<Source>;

/** Past any stored number. The server's own stand-in for null does not survive as a double. */
const BEYOND = 2 ** 53;

/** A long text may sort a little wrongly, but only among hits that have one too. */
const isInPlace = ({ sort = [] }: Hit): boolean => !sort.some(isLong);

export async function readRows(view: View, plan: Plan, query: Query): Promise<Row[]> {
  const { table, order, offset } = plan;
  const sorts = order.map((ordering) => sortOf(plan, ordering));
  const sorted = sorts.every(Boolean);
  const byKey = table.key.flatMap((column) => columnSort(table, column, false));
  const sort = [
    ...Map.groupBy([...(sorted ? sorts.flat() : []), ...byKey], (one) => Object.keys(one ?? {})[0]).values(),
  ].map(([first]) => first as estypes.SortOptions);

  let skipped = 0;
  let after: Hit["sort"];
  while (sorted && offset - skipped >= HITS_PER_PAGE) {
    const { hits } = await view.search({
      query,
      sort,
      search_after: after,
      size: HITS_PER_PAGE,
      _source: false,
    });
    const last = hits.findLastIndex(isInPlace);
    if (last === -1) break;
    skipped += last + 1;
    after = hits[last]?.sort;
  }

  const top = new Top({ ...plan, offset: offset - skipped });
  const { fields: _source, read } = rowReader(plan);
  let size = sorted ? Math.min(offset - skipped + (plan.limit ?? Infinity), HITS_PER_PAGE) : HITS_PER_PAGE;
  for (; ; size = HITS_PER_PAGE) {
    const { hits } = await view.search({ query, sort, search_after: after, size, _source });
    for (const hit of hits) {
      top.add(read(hit._source ?? {}));
      if (sorted && top.isFull && isInPlace(hit)) return top.rows();
    }
    if (hits.length < size) return top.rows();
    after = hits.at(-1)?.sort;
  }
}

/** Null if the server cannot sort by this. */
function sortOf(
  { table, fields, totals }: Plan,
  { name, descending }: Ordering,
): estypes.SortOptions[] | null {
  const field = fields.find((field) => field.name === name);
  if (field) return field.grain ? null : columnSort(table, field.column, descending);
  const { aggregate, column = null } = totals.find((total) => total.name === name) ?? {};
  if (column === null) return [];
  if (aggregate === "countDistinct") return null;
  return columnSort(table, column, descending, aggregate === "sum" || aggregate === "countIf");
}

function columnSort(
  table: TableSchema,
  column: string,
  descending: boolean,
  nullIsZero = false,
): estypes.SortOptions[] {
  const type = typeOf(table, column);
  const order = descending ? "desc" : "asc";
  const byNumber = (field: string, last = BEYOND): estypes.SortOptions => ({
    [field]: { order, missing: nullIsZero ? 0 : descending ? -last : last },
  });
  if (!isText(type) && type.kind !== "hash")
    return [byNumber(fieldOf(column, type), type.kind === "flag" ? 2 : BEYOND)];
  const byText: estypes.SortOptions = { [column]: { order, missing: "_last" } };
  return type.kind === "id" ? [byNumber(lengthFieldOf(column)), byText] : [byText];
}

/** The fields of a document's source that the plan needs, and how they become its row. */
function rowReader({ table, fields, totals, zone }: Plan): { fields: string[]; read(source: Source): Row } {
  const needed = new Set<string>();
  const getter = (column: string | null): ((source: Source) => Row[string]) => {
    if (column === null) return () => null;
    const type: ColumnType = typeOf(table, column);
    const field = fieldOf(column, type);
    needed.add(field);
    if (isText(type)) needed.add(`${WHOLE_TEXTS}.${column}`);
    return (source) =>
      wholeTextIn(source, column) ?? fromStored(Object.hasOwn(source, field) ? source[field] : null, type);
  };
  const outputs = [
    ...fields.map(({ name, column, grain }) => {
      const cells = grain && new Cells(grain, zone, ALL_TIME);
      const shape = (value: Row[string]) => (cells && value !== null ? cells.periodOf(Number(value)) : value);
      return { name, get: getter(column), shape };
    }),
    ...totals.map((total) => ({
      name: total.name,
      get: getter(total.column),
      shape: (value: Row[string]) => ownTotal(total, value),
    })),
  ];
  return {
    fields: [...needed],
    read(source) {
      const row: Row = {};
      for (const { name, get, shape } of outputs) row[name] = shape(get(source));
      return row;
    },
  };
}
