import { integer, type Row, report, text, z } from "../../model/mod.ts";
import { type Context, status, within } from "./figures.ts";

const KEYWORDS_PER_PAGE = 200_000;
const segmenter = new Intl.Segmenter("zh", { granularity: "word" });

export const topKeywords = report("top/keywords", {
  description: "What was searched for most: whole keywords, or the words in them",
  params: { status, by: z.enum(["keyword", "word"]).default("keyword") },
  limit: 20,
  columns: { rank: integer(), keyword: text(), searches: integer() },
  async run(context) {
    const rows = await (context.params.by === "word"
      ? topWords(context)
      : keywords(context, context.limit, 0));
    return rows.map(({ keyword = null, count = 0 }, at) => ({ rank: at + 1, keyword, searches: count }));
  },
});

function keywords(context: Context, limit: number | undefined, offset: number): Promise<Row[]> {
  return context.ask(
    within(context, "searches", {
      dimensions: ["searches.keyword"],
      measures: ["searches.count"],
      filters: [{ member: "searches.keyword", operator: "notEquals", values: ["", null] }],
      limit,
      offset,
    }),
  );
}

/** A search counts once for each different word in it. */
async function topWords(context: Context): Promise<Row[]> {
  const counts = new Map<string, number>();
  for (let offset = 0, more = true; more; offset += KEYWORDS_PER_PAGE) {
    const page = await keywords(context, KEYWORDS_PER_PAGE, offset);
    for (const { keyword, count } of page) {
      const words = Array.from(segmenter.segment(String(keyword))).filter(({ isWordLike }) => isWordLike);
      for (const word of new Set(words.map(({ segment }) => segment)))
        counts.set(word, (counts.get(word) ?? 0) + Number(count));
    }
    more = page.length === KEYWORDS_PER_PAGE;
  }
  return [...counts]
    .sort(([a, aCount], [b, bCount]) => bCount - aCount || (a < b ? -1 : 1))
    .map(([keyword, count]) => ({ keyword, count }));
}
