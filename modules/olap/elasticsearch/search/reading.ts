import type { Filters } from "./filter.ts";
import type { Query } from "./logic.ts";
import type { Texts } from "./texts.ts";
import type { View } from "./view.ts";

/** What the searches for one plan share. */
export interface Reading {
  readonly view: View;
  readonly texts: Texts;
  readonly filters: Filters;
  /** Picks the plan's rows. */
  readonly query: Query;
  /** Set once the server's own sums have proved too large to trust. */
  readonly sumByValue: boolean;
}
