// How a group decides which process has what. It is written as a consumer's is, so that Kafka's tools can show it.
import { Buffer } from "node:buffer";
import kafkajs from "kafkajs";
import type { Seat } from "../shards.ts";

const { MemberMetadata, MemberAssignment } = kafkajs.AssignerProtocol;

/** A process shares the namespace with those whose terms are the same, or says what keeps it from sharing. */
export type Sharing =
  | { readonly shards: number; readonly terms: Readonly<Record<string, string>> }
  | { readonly shards?: undefined; readonly obstacle: string };

/** What each member tells the group's leader. */
export interface Claim {
  /** Of this one claim. */
  readonly id: string;
  readonly instanceId: string;
  readonly host: string;
  /** When it last knew that it was admitted, as the group counts. -1 if it never was. */
  readonly heldInGeneration: number;
  readonly assignment: Record<string, number[]>;
  readonly sharing?: Sharing | undefined;
  /** Its shards so far. */
  readonly held: readonly number[];
}

/** The answer to a claim: that of the member whose terms stand, and for one that shares them, its shards. */
export interface Grant extends Pick<Claim, "instanceId" | "host" | "sharing"> {
  readonly claimId: string;
  readonly deal?: Pick<Seat, "shards" | "owners" | "processes"> | undefined;
}

export interface Member {
  readonly memberId: string;
  readonly memberMetadata: Buffer;
}

const bytesOf = (value: Claim | Grant): Buffer => Buffer.from(JSON.stringify(value));
const valueIn = <T>(decoded: { userData: Buffer } | null): T => JSON.parse(String(decoded?.userData));

export function metadataOf(claim: Claim): Buffer {
  return MemberMetadata.encode({
    version: 0,
    topics: Object.keys(claim.assignment),
    userData: bytesOf(claim),
  });
}

export const grantIn = (memberAssignment: Buffer): Grant =>
  valueIn(MemberAssignment.decode(memberAssignment));

/** Only the leader is given the members. The terms that stand are those of whoever was admitted last. */
export function assign(members: readonly Member[]): { memberId: string; memberAssignment: Buffer }[] {
  const claims = members
    .map(({ memberId, memberMetadata }) => ({
      memberId,
      ...valueIn<Claim>(MemberMetadata.decode(memberMetadata)),
    }))
    .sort((a, b) => b.heldInGeneration - a.heldInGeneration);
  const [holder] = claims;
  if (!holder) return [];
  const { instanceId, host, sharing } = holder;
  const admitted = claims.filter((claim) => admits(holder, claim));
  const count = sharing?.shards ?? 1;
  const hands = deal(
    count,
    admitted.map(({ held }) => held ?? []),
  );
  const owners = Array.from(
    Array(count).keys(),
    (shard) => admitted[hands.findIndex((hand) => hand.includes(shard))]?.host ?? "",
  );
  return claims.map((claim) => {
    const shards = hands[admitted.indexOf(claim)];
    const partitions = Object.entries(shards ? holder.assignment : {}).map(([topic, all]) => [
      topic,
      all.filter((partition) => shards?.includes(partition % count)),
    ]);
    const deal = shards && { shards, owners, processes: admitted.length };
    const userData = bytesOf({ instanceId, host, sharing, claimId: claim.id, deal });
    const assignment = Object.fromEntries(partitions);
    return {
      memberId: claim.memberId,
      memberAssignment: MemberAssignment.encode({ version: 0, assignment, userData }),
    };
  });
}

/** Even hands, in which each member keeps as many of its shards as it may. Of two that name one, the first has it. */
export function deal(count: number, held: readonly (readonly number[])[]): number[][] {
  const free = new Set(Array(count).keys());
  const hands = held.map((shards) => shards.filter((shard) => free.delete(shard)));
  const largestFirst = hands.toSorted((a, b) => b.length - a.length);
  const sizeOf = (rank: number): number => Math.ceil((count - rank) / hands.length);
  const spare = [...free, ...largestFirst.flatMap((hand, rank) => hand.splice(sizeOf(rank)))];
  for (const [rank, hand] of largestFirst.entries())
    hand.push(...spare.splice(0, sizeOf(rank) - hand.length));
  return hands;
}

export function admits(
  holder: Pick<Grant, "instanceId" | "sharing">,
  { instanceId, sharing }: Claim,
): boolean {
  if (holder.sharing?.shards && sharing?.shards)
    return differing(holder.sharing.terms, sharing.terms).length === 0;
  return !holder.sharing?.shards && !sharing?.shards && holder.instanceId === instanceId;
}

export function refusalOf(
  { host, sharing: theirs }: Grant,
  { sharing: own }: Claim,
  namespace: string,
): string {
  const inUse = `Another Freshet, on ${host}, is using the namespace ${namespace} on this Kafka: stop it, or set FRESHET_NAMESPACE to another name`;
  if (own?.shards && theirs?.shards)
    return `${inUse}. The processes of a group must be alike, and these differ in ${differing(theirs.terms, own.terms).join(", ")}`;
  const [which, sharing] = own?.shards ? ["That", theirs] : ["This", own];
  return sharing && "obstacle" in sharing
    ? `${inUse}. ${which} one cannot be in a group: ${sharing.obstacle}`
    : inUse;
}

function differing(a: Readonly<Record<string, string>>, b: Readonly<Record<string, string>>): string[] {
  return Object.keys({ ...a, ...b }).filter((name) => a[name] !== b[name]);
}
