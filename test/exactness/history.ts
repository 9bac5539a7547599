import { MOMENTS } from "./calendar.ts";
import { times } from "./random.ts";
import { areaCodeOf, idOf, TABLES } from "./schema.ts";

const EDITS_PER_MOMENT = 12;

/**
 * A random life of the shop's database, in binlog order: `{ table, time, before, after }` for each change,
 * and `{ table, time, rows }` where a snapshot reads a table. `isDecidable` is given the images that a row
 * would pass through within one second, and refuses those whose end the envelope could not convey.
 */
export function randomHistory(random, { scale, isDecidable }) {
  const tables = Object.keys(TABLES).filter(() => scale > 1 || random.chance(0.97));
  const rowsOf = Object.fromEntries(tables.map((table) => [table, new Map()]));
  const events = [];
  const trails = new Map();
  let time = MOMENTS[0];

  const anyId = (table) => idOf(table, random.between(0, TABLES[table].keys * scale - 1));
  const keyed = (table, row, id) => ({
    ...row,
    id,
    ...(table === "base_province" && { area_code: areaCodeOf(id) }),
  });
  const draw = (columns) =>
    Object.fromEntries(columns.map(([name, { draw }]) => [name, draw(random, scale)]));
  const fresh = (table, id) => keyed(table, draw(Object.entries(TABLES[table].columns)), id);
  const edited = (table, row) => ({
    ...row,
    ...draw(times(random.between(1, 3), () => random.pick(Object.entries(TABLES[table].columns)))),
  });
  const snapshot = (table) => events.push({ table, time, rows: [...rowsOf[table].values()] });

  function change(table, id, after, marks = {}) {
    const rows = rowsOf[table];
    const before = rows.get(id) ?? null;
    if (Bun.deepEquals(before, after)) return;
    const steps = [...new Set([id, after?.id ?? id])].map((key) => {
      const name = `${table} ${key} ${time}`;
      const trail = trails.get(name) ?? [rows.get(key) ?? null];
      return { name, trail: [...trail, after?.id === key ? after : null] };
    });
    if (!steps.every(({ trail }) => isDecidable(trail))) return;
    for (const { name, trail } of steps) trails.set(name, trail);
    rows.delete(id);
    if (after) rows.set(after.id, after);
    events.push({ table, time, before, after, ...marks });
  }

  function editSomething(table, id) {
    const row = rowsOf[table].get(id);
    if (!row) return change(table, id, fresh(table, id));
    const [other, otherId] = [edited(table, row), anyId(table)];
    const images = random.pick([
      [other],
      [other],
      [other, edited(table, other), edited(table, other)],
      [other, row],
      [other, row, other],
      [other, row, other, row],
      [null],
      [other, null],
      [null, row],
      [null, fresh(table, id)],
      [null, other, null],
      rowsOf[table].has(otherId) ? [other] : [keyed(table, other, otherId)],
    ]);
    for (const image of images) change(table, id, image);
  }

  for (const table of tables) {
    for (const id of times(TABLES[table].keys * scale, (at) => idOf(table, at))) {
      if (random.chance(0.75)) change(table, id, fresh(table, id), { isOpening: true });
    }
    snapshot(table);
  }
  const awaitingRerun = new Set(tables);
  for (time of MOMENTS) {
    for (const table of times(EDITS_PER_MOMENT * scale, () => random.pick(tables))) {
      editSomething(table, anyId(table));
      // Only once the first snapshot has surely been sent, since a table's snapshots never overlap.
      if (time > MOMENTS[4] && random.chance(0.05 / scale) && awaitingRerun.delete(table)) snapshot(table);
    }
  }
  return events;
}
