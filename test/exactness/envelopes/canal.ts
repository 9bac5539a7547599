import { changedColumns, DATABASE, decimal, only, operationOf, wallClock, written } from "./images.ts";

const WRITERS = { integer: String, money: decimal, time: wallClock };

export function canal(events) {
  return statementsOf(events).map((changes) => {
    const [{ table, time }] = changes;
    const operation = operationOf(changes[0]);
    // Each row's `old` names the columns that changed in any row so far.
    const old = changes.map(
      ({ before }, at) =>
        before && written(table, only(before, changes.slice(0, at + 1).flatMap(changedColumns)), WRITERS),
    );
    const body = {
      data: changes.map(({ before, after }) => written(table, after ?? before, WRITERS)),
      database: DATABASE,
      es: time,
      id: (time / 1000) % 1_000_000,
      isDdl: false,
      old: operation === "update" ? old : null,
      pkNames: ["id"],
      table,
      ts: time + 1301,
      type: operation.toUpperCase(),
    };
    return { table, time, body };
  });
}

/** Like changes to different rows share a message, as if one statement had made them. */
function statementsOf(events) {
  const statements = [];
  const latestOf = new Map();
  const idsOf = ({ before, after }) => [before?.id, after?.id].filter(Boolean);
  for (const change of events) {
    const latest = latestOf.get(change.table);
    const fits = (other) =>
      other.time === change.time &&
      operationOf(other) === operationOf(change) &&
      !idsOf(other).some((id) => idsOf(change).includes(id));
    if (latest?.length < 3 && latest.every(fits)) latest.push(change);
    else statements.push(latestOf.set(change.table, [change]).get(change.table));
  }
  return statements;
}
