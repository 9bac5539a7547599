/** A join takes DuckDB 8 MB however small it is, so past this many the labels are listed once, in the order of their codes. */
const JOINS_MAX = 4;

/** What follows a relation in FROM so that these codes of its rows can be had as texts, and each code's text. */
export function labelTexts(
  codes: readonly string[],
  labels: string | undefined,
): { joins: string; textOf(code: string): string } {
  if (codes.length > JOINS_MAX)
    return {
      joins: `CROSS JOIN (SELECT list(text ORDER BY code) AS _texts FROM ${labels}) _listed`,
      textOf: (code) => `_listed._texts[${code} + 1]`,
    };
  return {
    joins: codes.map((code, at) => `LEFT JOIN ${labels} l${at} ON l${at}.code = ${code}`).join(" "),
    textOf: (code) => `l${codes.indexOf(code)}.text`,
  };
}
