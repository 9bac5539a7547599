import type { Storage } from "../runtime/mod.ts";
import type { Member } from "./roster.ts";

/** Where generations are stored. */
export interface Sites {
  /** The kind of sink that the settings ask for. */
  readonly sink: string;
  /** Whether the settings say where its tables are. */
  reaches(member: Member): boolean;
  open(member: Member): Promise<Storage>;
  /** Removes its state and tables, which must not be open. It is safe to repeat. */
  free(member: Member): Promise<void>;
}

/** Where this process stands among the others of its group. */
export interface Peers {
  leads(): boolean;
  isAlone(): boolean;
}

export const lossOf = ({ lost }: Storage): string | undefined => lost?.signal.reason?.message;

export async function closeStorage({ store, sink }: Storage): Promise<void> {
  await Promise.allSettled([store.close(), sink.close()]);
}
