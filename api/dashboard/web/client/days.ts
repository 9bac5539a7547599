const DAY_MS = 86_400_000;

/** Both days are included. */
export interface Days {
  readonly from: string;
  readonly to: string;
}

export const addDays = (day: string, count: number): string =>
  new Date(Date.parse(day) + count * DAY_MS).toISOString().slice(0, 10);

export const lengthOf = ({ from, to }: Days): number => (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;

/** As many days, just before. */
export const daysBefore = (days: Days): Days => ({
  from: addDays(days.from, -lengthOf(days)),
  to: addDays(days.from, -1),
});

/** The same, but if `days` are still going on, only up to the same time of day. */
export function sameTimeBefore(days: Days, minute: string): Days {
  const before = daysBefore(days);
  const [today = "", time] = minute.split("T");
  if (today < days.from || today > days.to) return before;
  return { from: before.from, to: `${addDays(today, -lengthOf(days))}T${time}` };
}
