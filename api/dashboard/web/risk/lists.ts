import type { Query } from "../explore/query.ts";
import { t, titled } from "../text/format.ts";

export interface Rule {
  readonly list: string;
  readonly description: string;
  readonly subject: string;
  readonly min: number;
  readonly window_days: number;
  readonly default: { readonly min: number; readonly window_days: number };
}

/** A decision made by hand. */
export interface Entry {
  readonly user_id: string;
  readonly reason: string;
  readonly expires_at: string | null;
  readonly by: string | null;
  readonly at: string;
}

export interface Evidence {
  readonly list: string;
  readonly on_list: boolean;
  readonly count: number;
  readonly used?: number;
  readonly min: number;
  readonly window_days: number;
  readonly query: Query;
}

export interface Verdict {
  readonly blacklisted: boolean;
  readonly listed: Entry | null;
  readonly cleared: Entry | null;
  readonly evidence: readonly Evidence[];
}

export const listTitle = (name: string): string => (name === "manual" ? t("Listed by hand") : titled(name));
