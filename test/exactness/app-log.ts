import { FACT_TIMES } from "./calendar.ts";
import { times } from "./random.ts";
import { areaCodeOf, reference } from "./schema.ts";

/** What people type, and the keyword that it is. Spaces alone part the words. */
export const KEYWORDS = {
  iphone: "iphone",
  " iPhone ": "iphone",
  ｉＰｈｏｎｅ: "iphone",
  "iPhone Case": "iphone case",
  "手机\u3000case": "手机 case",
  "手机\u3000": "手机",
};

/** Different log records, from so few devices and seconds that their first views of a day often tie. */
export function randomAppLog(random, scale) {
  const { pick, chance, between } = random;
  const sometimes = (share, value) => (chance(share) ? value : undefined);
  const item = () => ({ item: String(between(9, 11)), item_type: "sku_id" });

  return times(50 * scale, (serial) => {
    const ts = pick(FACT_TIMES) + pick([0, 0, 0, 999]);
    const province = reference("base_province").draw(random, scale);
    const common = {
      ar: sometimes(0.9, pick([province, areaCodeOf(province)])),
      ch: pick(["web", "xiaomi"]),
      is_new: pick(["0", "1", "1"]),
      mid: `mid_${between(1, 5 * scale)}`,
      uid: sometimes(0.8, reference("user_info").draw(random, scale)),
    };
    const err = sometimes(0.15, { error_code: between(1001, 1003), msg: pick(["at a.b", 'at "a" .b\n\t']) });
    if (chance(0.15))
      return { common, start: { entry: pick(["icon", "notice"]), loading_time: serial }, err, ts };

    const page = {
      page_id: pick(["home", "good_list", "cart"]),
      last_page_id: sometimes(0.6, "search"),
      during_time: serial,
      ...pick([{}, item(), { item: pick(Object.keys(KEYWORDS)), item_type: "keyword" }]),
    };
    // Two parts of one record may be alike, and both count.
    const displays = times(between(1, 3), () => ({ display_type: "query", ...item(), order: between(1, 2) }));
    const actions = times(between(1, 2), () => ({
      action_id: pick(["cart_add", "favor_add"]),
      ...item(),
      ts: sometimes(0.7, ts + 1500),
    }));
    return { actions: sometimes(0.3, actions), common, displays: sometimes(0.3, displays), page, err, ts };
  });
}

/** The same record, with other white space between its tokens. */
export const respaced = (line) => JSON.stringify(JSON.parse(line), null, "\t").replaceAll("\n", " ");
