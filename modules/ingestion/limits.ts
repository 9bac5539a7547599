const MIB = 2 ** 20;

/** After inflating. */
export const BODY_BYTES_MAX = 64 * MIB;
/** A sender that falls silent within a body holds memory that others need. */
export const BODY_SILENCE_MS_MAX = 30_000;
/** Canal puts all the rows of a binlog event in one message. */
export const RECORD_BYTES_MAX = 4 * MIB;
/** Debezium nests seven levels. A usual record is too short to reach this, so it is never scanned. */
export const NESTING_MAX = 500;
