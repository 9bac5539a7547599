// How a group decides which process has the namespace. It is written as a consumer's is, so that Kafka's tools can show it.
import { Buffer } from "node:buffer";
import kafkajs from "kafkajs";

const { MemberMetadata, MemberAssignment } = kafkajs.AssignerProtocol;

/** What each member tells the group's leader, which gives all the partitions to one. */
export interface Claim {
  readonly instanceId: string;
  readonly host: string;
  /** When it last knew that it had the partitions, as the group counts. -1 if it never had. */
  readonly heldInGeneration: number;
  readonly assignment: Record<string, number[]>;
}

export interface Member {
  readonly memberId: string;
  readonly memberMetadata: Buffer;
}

const bytesOf = (claim: Claim | undefined): Buffer => Buffer.from(JSON.stringify(claim));
const claimIn = (decoded: { userData: Buffer } | null): Claim => JSON.parse(String(decoded?.userData));

export function metadataOf(claim: Claim): Buffer {
  return MemberMetadata.encode({
    version: 0,
    topics: Object.keys(claim.assignment),
    userData: bytesOf(claim),
  });
}

/** Only the leader is given the members. Whoever had the partitions last keeps them, and all are told who that is. */
export function assign(members: readonly Member[]): { memberId: string; memberAssignment: Buffer }[] {
  const claims = members.map(({ memberId, memberMetadata }) => ({
    memberId,
    claim: claimIn(MemberMetadata.decode(memberMetadata)),
  }));
  const holder = claims.toSorted((a, b) => b.claim.heldInGeneration - a.claim.heldInGeneration)[0]?.claim;
  return claims.map(({ memberId, claim }) => ({
    memberId,
    memberAssignment: MemberAssignment.encode({
      version: 0,
      assignment: claim === holder ? claim.assignment : {},
      userData: bytesOf(holder),
    }),
  }));
}

export function holderIn(memberAssignment: Buffer): Claim {
  return claimIn(MemberAssignment.decode(memberAssignment));
}
