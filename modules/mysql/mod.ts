// MySQL and MariaDB as a source: a snapshot, the binlog after it, and a comparison with the warehouse.
export type { Collector } from "./collector.ts";
export type { ListedTable } from "./listing.ts";
export { ModelRows } from "./model-rows.ts";
export type { Destination } from "./outlet.ts";
export type { Column } from "./schema/column.ts";
export { type Address, SSL_MODES } from "./server/address.ts";
export type { Difference, Report, TableReport, Totals } from "./verify/report.ts";
export type { Verify } from "./verify/verify.ts";

export const loadMysql = async () => ({
  ...(await import("./collector.ts")),
  ...(await import("./listing.ts")),
  ...(await import("./relay.ts")),
  ...(await import("./verify/verify.ts")),
});

export const loadMysqlControl = () => import("./control/mysql-control.ts");
