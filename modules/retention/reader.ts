import type { Sink, SqlAnswer, SqlRequest } from "../olap/mod.ts";
import type { Horizons } from "./horizons.ts";

/** The ways to read a sink, without the expired rows that it may still hold. */
export interface Reader extends Pick<Sink, "query" | "count" | "scan" | "translate" | "unmatched"> {
  select?(request: Omit<SqlRequest, "horizonOf">, signal: AbortSignal): Promise<SqlAnswer>;
}

export function readerOf(sink: Sink, horizons: Horizons): Reader {
  const [select, unmatched] = [sink.select?.bind(sink), sink.unmatched?.bind(sink)];
  return {
    query: (plan, signal) => sink.query(horizons.narrow(plan), signal),
    count: (plan, signal) => sink.count(horizons.narrow(plan), signal),
    scan: (plan, take, signal) => sink.scan(horizons.narrow(plan), take, signal),
    translate: (plan, signal) => sink.translate(horizons.narrow(plan), signal),
    select:
      select && ((request, signal) => select({ ...request, horizonOf: (name) => horizons.of(name) }, signal)),
    unmatched:
      unmatched &&
      (({ own, other, ...rest }, signal) =>
        unmatched({ ...rest, own: horizons.narrow(own), other: horizons.narrow(other) }, signal)),
  };
}
