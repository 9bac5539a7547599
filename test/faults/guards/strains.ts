import { fuzzEnvelopes, fuzzQueries } from "./fuzz.ts";
import { oversizeInput } from "./limits.ts";
import { burst } from "./overload.ts";
import { runawayQueries } from "./runaways.ts";
import { slowReaders, slowSenders } from "./slow-peers.ts";
import { wildDates } from "./wild-dates.ts";

/**
 * What callers can do to any Freshet that has some of a shop: `(url, random)`. Each throws if a promise is broken, and
 * gives the log records that it had acknowledged, if any. It changes no cube otherwise.
 */
export const STRAINS = {
  "a burst of senders": burst,
  "slow readers": slowReaders,
  "slow senders": slowSenders,
  "runaway queries": runawayQueries,
  "wild dates": wildDates,
  "oversize input": oversizeInput,
  "damaged envelopes": fuzzEnvelopes,
  "damaged queries": fuzzQueries,
};
