import {
  changedColumns,
  DATABASE,
  decimal,
  only,
  operationOf,
  positionOf,
  wallClock,
  written,
} from "./images.ts";

const WRITERS = { id: JSON.rawJSON, money: (cents) => JSON.rawJSON(decimal(cents)), time: wallClock };
const CHANGES_PER_TRANSACTION = 3;

export const maxwell =
  ({ hasPositions = false, omitsNulls = false, isMinimal = false }) =>
  (events) => {
    const message = (table, time, type, row, rest = {}) => {
      const columns = Object.keys(row).filter((column) => !omitsNulls || row[column] !== null);
      const data = written(table, only(row, columns), WRITERS);
      return { table, time, body: { database: DATABASE, table, type, ts: time / 1000, ...rest, data } };
    };

    // Rows are stamped as they are sent, by when live changes have made some of them stale.
    const bootstrap = ({ table, time, rows }) => [
      message(table, time, "bootstrap-start", {}),
      ...rows.map((row, at) => message(table, time + (at % 5) * 1000, "bootstrap-insert", row)),
      message(table, time + 5000, "bootstrap-complete", {}),
    ];

    let [xid, xoffset] = [1, 0];
    function live(change, at) {
      const { table, time, before, after } = change;
      const next = events[at + 1];
      const commits = xoffset + 1 === CHANGES_PER_TRANSACTION || next?.time !== time || next.rows;
      const order = commits ? { xid, commit: true } : { xid, xoffset };
      [xid, xoffset] = commits ? [xid + 1, 0] : [xid, xoffset + 1];
      const { file, pos } = positionOf(at);
      const position = hasPositions ? `${file}:${pos}` : undefined;

      const changed = changedColumns(change);
      const isMove = changed.includes("id");
      // A change of key that has the row's time counts as whole, so an absent column would be null.
      const isCut = isMinimal && before && !(isMove && changed.some((name) => name.endsWith("_time")));
      const row = isCut ? only(after ?? before, ["id", ...changed]) : (after ?? before);
      const old =
        changed.length && (isMove || !isCut) ? written(table, only(before, changed), WRITERS) : undefined;
      return message(table, time, operationOf(change), row, { ...order, position, old });
    }

    return events.flatMap((event, at) => (event.rows ? bootstrap(event) : live(event, at)));
  };
