import type { Cluster } from "./cluster.ts";
import type { Indices } from "./indices.ts";
import type { Ledger } from "./ledger.ts";
import type { Names } from "./names.ts";
import type { Periods } from "./periods.ts";

/** One generation in one cluster, as writes, queries and merges all see it. */
export interface Parts<Kept extends Ledger = Ledger> {
  readonly cluster: Cluster;
  readonly names: Names;
  readonly ledger: Kept;
  readonly periods: Periods;
  readonly indices: Indices;
}
