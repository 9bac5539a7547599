export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;
/** The shop is in Shanghai, which keeps no summer time. */
export const OFFSET_MS = 8 * HOUR_MS;

export const DAYS = ["2020-12-30", "2020-12-31", "2021-01-01", "2021-01-02"];
export const startOf = (day) => Date.parse(day) - OFFSET_MS;

const SECONDS_FROM_MIDNIGHT = [-2, -1, 0, 1, 1800, 8 * 3600];

/** All that happens, happens in these few seconds, so facts often fall on the very second of a change. */
export const MOMENTS = DAYS.slice(1).flatMap((day) =>
  SECONDS_FROM_MIDNIGHT.map((seconds) => startOf(day) + seconds * 1000),
);

/** Rows and records may also be dated before the first change of any dimension. */
export const FACT_TIMES = [MOMENTS[0] - HOUR_MS, ...MOMENTS];
