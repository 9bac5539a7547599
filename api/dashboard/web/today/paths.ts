import { type Days, daysBefore, sameTimeBefore } from "../client/days.ts";

/** What the page's switches are set to until the URL says otherwise. */
export const USUAL_CHOICES = {
  curve: "amount",
  goods: "skus",
  by: "amount",
  place: "province",
  words: "keyword",
  level: "3",
};

export type Choices = typeof USUAL_CHOICES;

/** All that the page follows. Viewers with the same choices ask for the same paths, and so share the answers. */
export function todayPaths(days: Days, minute: string, { goods, by, place, words, level }: Choices) {
  const path = (report: string, { from, to }: Days, params = {}): string =>
    `/v1/bi/${report}?${new URLSearchParams({ from, to, ...params })}`;
  return {
    overview: path("overview", days),
    overviewBefore: path("overview", sameTimeBefore(days, minute)),
    hourly: path("hourly", days),
    hourlyBefore: path("hourly", daysBefore(days)),
    funnel: path("funnel", days),
    regions: path("regions", days, { by: place }),
    goods: path(goods === "spus" ? "top/spus" : "top/skus", days, { by }),
    brands: path("top/brands", days, { by }),
    categories: path("top/categories", days, { by, level }),
    coupons: path("top/coupons", days),
    keywords: path("top/keywords", days, { by: words }),
  };
}

export type Paths = ReturnType<typeof todayPaths>;
