import { DAY_MS, HOUR_MS, OFFSET_MS } from "../calendar.ts";

const localDay = (time) => `strftime('%Y%m%d', (${time} + ${OFFSET_MS}) / 1000, 'unixepoch')`;

// bun:sqlite has no user-defined functions, so these are written out in the text.
const MACROS = {
  version: (row, time) => `${time} >= ${row}.since AND (${row}.until IS NULL OR ${time} < ${row}.until)`,
  hour: (time) => `(${time} - ${time} % ${HOUR_MS})`,
  day: (time) => `(${time} - (${time} + ${OFFSET_MS}) % ${DAY_MS})`,
  age: (user, time) => `((${localDay(time)} - strftime('%Y%m%d', ${user}.birthday)) / 10000)`,
  age_band(user, time) {
    const age = MACROS.age(user, time);
    return `CASE WHEN ${age} < 20 THEN '<20' WHEN ${age} < 30 THEN '20-29' WHEN ${age} >= 30 THEN '30+' END`;
  },
};

export const expanded = (sql) =>
  sql.replace(/\$(\w+)\(([^)]*)\)/g, (_, name, parameters) => MACROS[name](...parameters.split(", ")));
