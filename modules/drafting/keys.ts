// Columns may differ in every row of a file by chance, and rows of the next file would then replace one another.
// So only those whose names mean a key are tried.
import { fieldName } from "../ingestion/mod.ts";
import { isTime } from "../routing/mod.ts";
import type { TrialColumn } from "./trial.ts";

const KEY_NAME = /(^|_)(id|no|number|key|uuid|sku|code|ref)$|[号號]$|编码$|\p{sc=Han}id$/u;
const OWN_ID = /^(id|uuid|row_id|编号|序号)$/;
/** Each of these happens once. */
const DOCUMENT = /(^|_)(order|invoice|transaction|receipt|ticket|event)_|单号|订单|流水/;
/** Each of these comes again and again in a table that is not about it. */
const REFERRED_TO =
  /(^|_)(customer|client|user|member|employee|account|device|session|product|item|sku|store|shop|category|region|country|zip|postal)(_|$)|客户|用户|会员|商品|门店/;
const LINE_NUMBER = /(^|_)(line|position|seq)(_?(no|num|number))?$|^(行号|序号)$/;
const OF_LINES = /(^|_)(detail|line|item)s?(_|$)|明细/;
const PARTS_TRIED = 4;

/** The likeliest first. */
export function keysToTry<C extends TrialColumn>(table: string, columns: readonly C[]): C[][] {
  const subject = fieldName(table);
  const named = (...patterns: RegExp[]): C[] =>
    patterns.flatMap((pattern) =>
      columns.filter(({ from, type }) => /^(id|text|integer)$/.test(type) && pattern.test(fieldName(from))),
    );
  const ids = named(KEY_NAME);
  const own = [...named(OWN_ID), ...ids.filter(({ from }) => isNamesake(fieldName(from), subject))];
  const [first] = ids.filter((column) => column === columns[0]);
  const isReference = first !== undefined && REFERRED_TO.test(fieldName(first.from));
  const leading = [
    ...(first && !isReference ? [first] : []),
    ...named(DOCUMENT).filter((one) => ids.includes(one)),
  ];
  const singles = new Set([...own, ...(OF_LINES.test(subject) ? [] : leading)]);

  // A stock list has one row for each shop and product, but a list of sales, which has times, need not.
  const anchor = own[0] ?? leading[0] ?? (columns.some(({ type }) => isTime(type)) ? undefined : first);
  if (!anchor) return [];
  const parts = [...new Set([...named(LINE_NUMBER), ...ids])]
    .filter((part) => part !== anchor)
    .slice(0, PARTS_TRIED);
  return [
    ...Array.from(singles, (column) => [column]),
    ...parts.map((part) => [anchor, part]),
    ...parts.flatMap((part, at) => parts.slice(at + 1).map((third) => [anchor, part, third])),
  ];
}

/** `order_id` is that of `orders` and of `shop_orders_2024`, but not of `order_details`. */
function isNamesake(column: string, table: string): boolean {
  const thing = column.replace(/_?(id|no|number|key|code|编号|编码|号)$/, "");
  const subject = table.replace(/(_?(\d+|info|list|export|表))+$/, "");
  const spellings = [thing, `${thing}s`, `${thing}es`, thing.replace(/y$/, "ies")];
  return thing !== "" && spellings.some((spelling) => `_${subject}`.endsWith(`_${spelling}`));
}
