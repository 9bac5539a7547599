import { type Calendar, integer, label } from "../../model/mod.ts";

type Born = { birthday: number | null };
type Timed = { time: number | null };

function ageOn({ birthday }: Born, { time }: Timed, calendar: Calendar): number | null {
  return birthday === null || time === null ? null : calendar.yearsBetween(birthday, calendar.dayOf(time));
}

/** What a fact takes from its user. Ages are those on the fact's own day, so a replay never changes them. */
export const genderAndAge = {
  gender: "gender",
  age: integer().from(ageOn),
  age_band: label().from((user: Born, fact: Timed, calendar: Calendar) => {
    const age = ageOn(user, fact, calendar);
    if (age === null) return null;
    return age < 20 ? "<20" : age < 30 ? "20-29" : "30+";
  }),
} as const;
