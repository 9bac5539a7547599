import { createHash } from "node:crypto";
import { bigint, char, int, longtext, mysqlSchema, varchar } from "drizzle-orm/mysql-core";

export const FORMAT = 1;

/** Names are looked up by their hash: an index would limit their length, and a collation would confuse them. */
export const keyOf = (...names: string[]): string =>
  createHash("sha256").update(JSON.stringify(names)).digest("hex");

const whole = (name: string) => bigint(name, { mode: "number" }).notNull();

const stored = () => ({
  namespace: varchar({ length: 48 }).notNull(),
  kind: longtext().notNull(),
  name: longtext().notNull(),
  /** JSON as text, since MySQL's own type reorders keys. */
  value: longtext().notNull(),
});

export function tablesIn(database: string) {
  const { table } = mysqlSchema(database);
  return {
    /** Each change locks its namespace's row and takes the next version, so versions commit in order. */
    namespaces: table("freshet_control_namespaces", {
      namespace: varchar({ length: 48 }).notNull(),
      format: int().notNull(),
      id: char({ length: 36 }).notNull(),
      version: whole("version"),
    }),
    /** A removed entry stays as null, so that other processes learn of it and no data folder brings it back. */
    entries: table("freshet_control_entries", {
      ...stored(),
      key: char("entry_key", { length: 64 }).notNull(),
      version: whole("version"),
    }),
    audit: table("freshet_control_audit", {
      ...stored(),
      id: whole("id").autoincrement(),
      nameKey: char("name_key", { length: 64 }).notNull(),
      atMs: whole("at_ms"),
      by: longtext("made_by").notNull(),
      reason: longtext(),
    }),
  };
}

export type Tables = ReturnType<typeof tablesIn>;

const NAMESPACE = "namespace VARCHAR(48) CHARACTER SET ascii NOT NULL";
const STORED = `${NAMESPACE}, kind LONGTEXT NOT NULL, name LONGTEXT NOT NULL, value LONGTEXT NOT NULL`;
const HASH = "CHAR(64) CHARACTER SET ascii NOT NULL";

export const DEFINITIONS: Record<keyof Tables, string> = {
  namespaces: `${NAMESPACE} PRIMARY KEY, format INT NOT NULL, id CHAR(36) NOT NULL, version BIGINT NOT NULL`,
  entries: `${STORED}, entry_key ${HASH}, version BIGINT NOT NULL,
    PRIMARY KEY (namespace, entry_key), KEY (namespace, version)`,
  audit: `id BIGINT AUTO_INCREMENT PRIMARY KEY, ${STORED}, name_key ${HASH}, at_ms BIGINT NOT NULL,
    made_by LONGTEXT NOT NULL, reason LONGTEXT, KEY (namespace, id), KEY (namespace, name_key, id)`,
};
