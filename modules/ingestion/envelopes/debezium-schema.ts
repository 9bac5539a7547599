import { Buffer } from "node:buffer";
import { isDigits, isObject, type JsonObject } from "../json.ts";

/** Longer than any DECIMAL that a database has. */
const BASE64 = /^(?:[A-Za-z0-9+/]{4}){0,16}(?:[A-Za-z0-9+/]{4}|[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{2}==)$/;

/** Reads a big-endian two's-complement integer, shifted by `scale`, as decimal text. Null if it is not base64. */
export function base64Decimal(text: string, scale: number): string | null {
  if (!BASE64.test(text) || !Number.isInteger(scale)) return null;
  const bytes = Buffer.from(text, "base64");
  return `${BigInt.asIntN(bytes.length * 8, BigInt(`0x${bytes.toString("hex")}`))}e${-scale}`;
}

/** Rewrites the values whose meaning only the message's schema gives, in forms that need none. */
export function applySchema(image: unknown, schema: JsonObject): unknown {
  if (!isObject(image)) return image;
  const row = { ...image };
  const rowSchema = fieldsOf(schema).find(({ field }) => field === "after" || field === "before");
  for (const field of fieldsOf(rowSchema)) {
    const name = String(field.field);
    const value = row[name];
    if (value !== null && value !== undefined) row[name] = plainValue(value, field) ?? value;
  }
  return row;
}

function fieldsOf(schema: JsonObject | undefined): JsonObject[] {
  return Array.isArray(schema?.fields) ? schema.fields.filter(isObject) : [];
}

function plainValue(value: unknown, { name, parameters }: JsonObject): unknown {
  switch (name) {
    case "org.apache.kafka.connect.data.Decimal":
      return typeof value === "string" && isObject(parameters)
        ? base64Decimal(value, Number(parameters.scale))
        : null;
    case "io.debezium.data.VariableScaleDecimal":
      return isObject(value) ? base64Decimal(String(value.value), Number(value.scale)) : null;
    case "io.debezium.time.Date":
    case "org.apache.kafka.connect.data.Date":
      return wallClock(Number(value) * 86_400_000)?.slice(0, 10);
    case "io.debezium.time.Timestamp":
    case "org.apache.kafka.connect.data.Timestamp":
      return dateTime(value, 1);
    case "io.debezium.time.MicroTimestamp":
      return dateTime(value, 1e3);
    case "io.debezium.time.NanoTimestamp":
      return dateTime(value, 1e6);
    case "io.debezium.time.IsoTimestamp":
      return String(value).replace(/Z$/, "");
    case "io.debezium.time.ZonedTimestamp":
      return String(value).replace(/Z$/, "+00:00");
    default:
      return null;
  }
}

function dateTime(value: unknown, perMs: number): string | undefined {
  // The epoch stands for a zero date, which readers know as the number.
  return value === 0 ? undefined : wallClock(Number(isDigits(value) ? value.rawJSON : value) / perMs);
}

function wallClock(ms: number): string | undefined {
  return new Date(ms).toJSON()?.slice(0, -1);
}
