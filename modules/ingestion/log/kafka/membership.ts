import type { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout } from "node:timers/promises";
import { ServerError } from "../../../links/mod.ts";
import type { Seat } from "../shards.ts";
import {
  admits,
  assign,
  type Claim,
  grantIn,
  type Member,
  metadataOf,
  refusalOf,
  type Sharing,
} from "./claims.ts";
import { byTopic, type Cluster, type TopicPartition } from "./client/cluster.ts";
import type { Connections } from "./client/connections.ts";
import { CODES, check, mayPass, Refusal } from "./client/errors.ts";
import { RETRIES_AT_START } from "./client/topics.ts";

const SESSION_MS = 10_000;
const HEARTBEAT_MS = 1000;
/** A shutdown commits and leaves, and must not wait long for a broker that hangs. */
const PATIENCE_MS = { usual: SESSION_MS, joining: 3 * SESSION_MS, parting: 2000 };
const FENCED = "FENCED_INSTANCE_ID";
const MUST_BEGIN_ANEW = ["UNKNOWN_MEMBER_ID", FENCED];
const MUST_JOIN = ["REBALANCE_IN_PROGRESS", "ILLEGAL_GENERATION", ...MUST_BEGIN_ANEW];

export interface MembershipOptions {
  readonly group: string;
  /** The same for each start from one data folder. A member that comes with the id of another takes its place at once. */
  readonly instanceId: string;
  readonly sharing?: Sharing | undefined;
}

interface JoinAnswer {
  readonly errorCode: number;
  readonly generationId: number;
  readonly memberId: string;
  readonly members: Member[];
}

/** Membership of the namespace's consumer group, which deals out the shards or keeps a second process out, and shows progress to Kafka's tools. */
export class Membership implements Seat {
  shards: readonly number[] = [];
  owners: readonly string[] = [];
  processes = 1;
  failure: { readonly error: unknown } | null = null;
  /** Those that the group is told of. */
  partitions = (): readonly TopicPartition[] => [];
  /** A join holds its connection until the rebalance ends, and a call that gave up waiting behind it would cut it. */
  readonly #connections: Readonly<Record<"usual" | "parting", Connections>>;
  readonly #leaving = new AbortController();
  readonly #listeners = new Set<() => void>();
  #heard = Promise.withResolvers<void>();
  #coordinator: string | null = null;
  #memberId = "";
  /** The last with which a join was completed. */
  #admittedId: string | null = null;
  #generation = -1;
  #heldInGeneration = -1;
  /** The partitions that the group knows of, or null if it must be joined again. */
  #claimed: string | null = null;

  constructor(
    private readonly cluster: Cluster,
    private readonly options: MembershipOptions,
  ) {
    this.#connections = { usual: cluster.connect(), parting: cluster.connect() };
  }

  get isShared(): boolean {
    return this.options.sharing?.shards !== undefined;
  }

  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  confirmed(): Promise<void> {
    return this.#heard.promise;
  }

  /** Joins, unless the group already knows these partitions. Throws if a living process has them. */
  async join(): Promise<void> {
    await this.cluster.steadily(async () => {
      while (!this.#isCurrent) await this.#join();
    }, RETRIES_AT_START);
  }

  /** Sends heartbeats until `leave`, however slow the sink is. Rejects if another process has the namespace now. */
  async stay(): Promise<void> {
    const { signal } = this.#leaving;
    while (!signal.aborted) {
      try {
        await setTimeout(HEARTBEAT_MS, null, { signal });
        const heard = this.#heard;
        this.#heard = Promise.withResolvers();
        // If this round fails, whoever waits is left to the next.
        this.#heard.promise.then(heard.resolve);
        this.#heed((await this.#call("Heartbeat", {})).errorCode, "keep a member in");
        while (!this.#isCurrent) await this.#join();
        heard.resolve();
      } catch (error) {
        if (signal.aborted || mayPass(error)) continue;
        this.failure = { error };
        this.#announce();
        throw error;
      }
    }
  }

  async commit(offsets: readonly (TopicPartition & { readonly offset: number })[]): Promise<void> {
    const topics = byTopic(offsets, ({ partition, offset }) => ({ partition, offset: String(offset) }));
    const answer = await this.#call<{ responses: { partitions: { errorCode: number }[] }[] }>(
      "OffsetCommit",
      { topics },
      "parting",
    );
    for (const { errorCode } of answer.responses.flatMap(({ partitions }) => partitions))
      check(errorCode, `commit offsets for the group ${this.options.group}`);
  }

  async leave(): Promise<void> {
    this.#leaving.abort();
    // If this fails, the session ends by itself.
    if (this.#memberId !== "" && !this.cluster.link.outage)
      await this.#call("LeaveGroup", {}, "parting").catch(() => {});
    for (const connections of Object.values(this.#connections)) connections.close();
  }

  #announce(): void {
    for (const listener of this.#listeners) listener();
  }

  get #assignment(): Claim["assignment"] {
    const topics = byTopic(this.partitions(), ({ partition }) => partition);
    return Object.fromEntries(topics.map(({ topic, partitions }) => [topic, partitions]));
  }

  get #isCurrent(): boolean {
    return this.#claimed === JSON.stringify(this.#assignment);
  }

  async #join(): Promise<void> {
    const { group, instanceId, sharing } = this.options;
    const assignment = this.#assignment;
    const claim: Claim = {
      instanceId,
      host: hostname(),
      heldInGeneration: this.#heldInGeneration,
      assignment,
      id: randomUUID(),
      sharing,
      held: this.shards,
    };
    const fields = {
      protocolType: "consumer",
      groupProtocols: [{ name: "freshet", metadata: metadataOf(claim) }],
      sessionTimeout: SESSION_MS,
      // A member that does not answer must be gone by then.
      rebalanceTimeout: 2 * SESSION_MS,
    };
    const joined = await this.#call<JoinAnswer>("JoinGroup", fields, "joining");
    if (joined.errorCode !== CODES.memberIdRequired && !this.#heed(joined.errorCode, "admit a member to"))
      return;
    this.#memberId = joined.memberId;
    this.#generation = joined.generationId;
    if (joined.errorCode !== 0) return;

    const grants = { generationId: this.#generation, groupAssignment: assign(joined.members) };
    const synced = await this.#call<{ errorCode: number; memberAssignment: Buffer }>(
      "SyncGroup",
      grants,
      "joining",
    );
    if (!this.#heed(synced.errorCode, "admit a member to")) return;
    const grant = grantIn(synced.memberAssignment);
    if (!admits(grant, claim)) {
      // A member that takes another's place is given that one's grant. Joining again brings its own.
      if (grant.claimId !== claim.id && (grant.sharing?.shards || this.isShared)) return;
      throw new ServerError(refusalOf(grant, claim, group));
    }
    Object.assign(this, grant.deal);
    this.#announce();
    this.#admittedId = this.#memberId;
    this.#heldInGeneration = this.#generation;
    this.#claimed = JSON.stringify(assignment);
  }

  /** Says whether the answer was a yes. If not, the group must be joined again. */
  #heed(code: number, action: string): boolean {
    if (code === 0) return true;
    const { group } = this.options;
    const refusal = new Refusal(code, `${action} the consumer group ${group} (FRESHET_NAMESPACE)`);
    // After a join that was cut short, it is this process that Kafka knows by another id.
    if (refusal.type === FENCED && this.#memberId === this.#admittedId) {
      this.#memberId = "";
      throw new ServerError(
        `Another Freshet has taken over the namespace ${group}, from a copy of this data folder`,
      );
    }
    if (MUST_BEGIN_ANEW.includes(refusal.type)) [this.#memberId, this.shards] = ["", []];
    if (!MUST_JOIN.includes(refusal.type)) {
      this.#coordinator = null;
      throw refusal;
    }
    this.#claimed = null;
    return false;
  }

  async #call<T = { errorCode: number }>(
    name: string,
    more: object,
    kind: keyof typeof PATIENCE_MS = "usual",
  ): Promise<T> {
    const { group: groupId, instanceId: groupInstanceId } = this.options;
    const fields = {
      groupId,
      groupInstanceId,
      memberId: this.#memberId,
      groupGenerationId: this.#generation,
      ...more,
    };
    const connections = this.#connections[kind === "parting" ? "parting" : "usual"];
    try {
      this.#coordinator ??= await this.#findCoordinator();
      return await connections.send<T>(this.#coordinator, { name, fields, patienceMs: PATIENCE_MS[kind] });
    } catch (error) {
      this.#coordinator = null;
      throw error;
    }
  }

  async #findCoordinator(): Promise<string> {
    const { group: groupId } = this.options;
    const { errorCode, coordinator } = await this.cluster.ask<{
      errorCode: number;
      coordinator: { host: string; port: number };
    }>({
      name: "GroupCoordinator",
      fields: { groupId },
    });
    check(errorCode, `find the consumer group ${groupId} (FRESHET_NAMESPACE)`);
    return `${coordinator.host}:${coordinator.port}`;
  }
}
