import { setTimeout } from "node:timers/promises";
import type { Log } from "../ingestion/mod.ts";
import { type Notices, reasonOf } from "../links/mod.ts";
import { QUERY_TIMEOUT_MS } from "../query/mod.ts";
import type { Storage } from "../runtime/mod.ts";
import { recordsLost, spanLeftIn } from "./history.ts";
import type { Member, Roster } from "./roster.ts";
import { closeStorage, type Peers, type Sites } from "./sites.ts";

export interface RetirementParts {
  readonly roster: Roster;
  readonly log: Log;
  readonly sites: Sites;
  readonly notices: Notices;
  readonly peers?: Peers | undefined;
  readonly inTurn: <T>(work: () => Promise<T>) => Promise<T>;
}

/** Frees the generations that no longer answer: never one with rows that the log could not give again. */
export class Retirement {
  /** By name, until they are closed. */
  readonly #draining = new Map<string, Promise<void>>();
  /** By name, those that this process has yet to free. Another may have struck them off the roster already. */
  readonly #doomed = new Map<string, { readonly member: Member; readonly sinceMs: number }>();
  /** Those that it has freed, or failed to. */
  readonly #tried = new Set<string>();
  readonly #closing = new AbortController();

  constructor(private readonly parts: RetirementParts) {}

  async outlivingLog(): Promise<Member[]> {
    const left = await spanLeftIn(this.parts.log);
    return this.parts.roster.retired.filter(
      ({ span, isDiscarded }) => span && !isDiscarded && recordsLost(span, left) > 0,
    );
  }

  /** Call in turn, after a switch. `spared` stays for a way back. */
  async judge(spared: Member | null): Promise<void> {
    const { roster, notices } = this.parts;
    const { retired } = roster;
    const kept = [spared, ...(await this.outlivingLog())].map((member) => member?.name);
    await roster.discard(retired.filter(({ name }) => !kept.includes(name)));
    for (const { name } of roster.retired.filter(({ isDiscarded }) => !isDiscarded))
      notices.info(`The earlier generation ${name} is kept, and catches up if you go back to its model`);
  }

  /** Closes it once the queries that began on it have ended. */
  drain(member: Member, storage: Storage): void {
    const { name } = member;
    const waited = setTimeout(QUERY_TIMEOUT_MS, null, { signal: this.#closing.signal }).catch(() => {});
    const closed = waited.then(async () => {
      await closeStorage(storage);
      this.#draining.delete(name);
      // The others freed it while this process was paused, and it may have written there since.
      if (!this.parts.roster.lists(member)) this.#doomed.set(name, { member, sinceMs: -Infinity });
      await this.sweep();
    });
    this.#draining.set(name, closed);
  }

  /** Never rejects. */
  sweep(): Promise<void> {
    const { roster, sites, notices, peers, inTurn } = this.parts;
    for (const member of roster.retired) {
      if (member.isDiscarded && !this.#tried.has(member.name) && sites.reaches(member))
        this.#doomed.getOrInsert(member.name, { member, sinceMs: performance.now() });
    }
    return inTurn(async () => {
      for (const [name, { member, sinceMs }] of this.#doomed) {
        // Other processes' queries may still be running on it.
        const isShared = peers && !peers.isAlone() && performance.now() - sinceMs < QUERY_TIMEOUT_MS;
        if (isShared || this.#draining.has(name)) continue;
        this.#doomed.delete(name);
        this.#tried.add(name);
        try {
          await sites.free(member);
          await roster.forget(member);
        } catch (error) {
          notices.warn(`Cannot free the generation ${member.name} until the next start: ${reasonOf(error)}`);
        }
      }
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#draining.values());
    await this.parts.inTurn(async () => {});
  }
}
