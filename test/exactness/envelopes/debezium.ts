import { DAY_MS, OFFSET_MS } from "../calendar.ts";
import { typesOf } from "../schema.ts";
import { DATABASE, positionOf, written } from "./images.ts";

/** Big-endian two's complement, so a leading 1 bit needs a zero byte before it. */
function base64(unscaled) {
  const hex = unscaled.toString(16);
  const bytes = hex.length % 2 ? `0${hex}` : hex.replace(/^[89a-f]/, "00$&");
  return Buffer.from(bytes, "hex").toString("base64");
}

const WRITERS = {
  id: JSON.rawJSON,
  money: base64,
  time: (time) => time + OFFSET_MS,
  date: (day) => Date.parse(day) / DAY_MS,
};

// With a schema, the scale and precision are not the usual ones, so that it has to be read.
const SCHEMA_WRITERS = {
  ...WRITERS,
  money: (cents) => base64(cents * 100),
  time: (time) => (time + OFFSET_MS) * 1000,
};
const FIELDS = {
  id: { type: "int64" },
  integer: { type: "int32" },
  text: { type: "string" },
  money: { type: "bytes", name: "org.apache.kafka.connect.data.Decimal", parameters: { scale: "4" } },
  time: { type: "int64", name: "io.debezium.time.MicroTimestamp" },
  date: { type: "int32", name: "io.debezium.time.Date" },
};

function schemaOf(table) {
  const fields = Object.entries(typesOf(table)).map(([field, type]) => ({ ...FIELDS[type], field }));
  return { type: "struct", fields: ["before", "after"].map((field) => ({ type: "struct", fields, field })) };
}

export const debezium =
  ({ hasSchema = false }) =>
  (events) =>
    events.flatMap(({ table, time, before, after, rows }, at) => {
      const image = (row) => written(table, row, hasSchema ? SCHEMA_WRITERS : WRITERS);
      const message = (op, from, to) => {
        const snapshot = String(op === "r");
        const source = { ts_ms: time, snapshot, db: DATABASE, table, ...positionOf(at), row: 0 };
        const payload = { before: image(from), after: image(to), source, op, ts_ms: time + 1936 };
        return { table, time, body: hasSchema ? { schema: schemaOf(table), payload } : payload };
      };
      if (rows) return rows.map((row) => message("r", null, row));
      if (before?.id === after?.id) return message("u", before, after);
      const tombstone = { table, time, body: null };
      return [
        ...(before ? [message("d", before, null), tombstone] : []),
        ...(after ? [message("c", null, after)] : []),
      ];
    });
