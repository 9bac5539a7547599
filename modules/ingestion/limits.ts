const MIB = 2 ** 20;

/** After inflating. */
export const BODY_BYTES_MAX = 64 * MIB;
/** Canal puts all the rows of a binlog event in one message. */
export const RECORD_BYTES_MAX = 4 * MIB;
/** A Debezium message with its schema nests seven levels. */
export const NESTING_MAX = 64;
