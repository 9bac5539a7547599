// Others may be writing, so what a group's generation has lost is never mended in place.
import { Lost, Unavailable } from "../links/mod.ts";
import { RowsLost } from "../olap/mod.ts";
import type { Reader } from "../retention/mod.ts";
import type { GroupParts } from "./parts.ts";

/** Says whether this is a loss that a new generation will make good. */
export function noteLoss({ lost }: Pick<GroupParts, "lost">, error: unknown): boolean {
  if (!(error instanceof Lost && lost)) return false;
  lost.abort(new Lost(error.message.split(". ")[0]));
  return true;
}

export function requireStored(shard: number, found: number, owed: number): void {
  if (found < owed)
    throw new RowsLost(
      `The sink has lost rows of Freshet's: shard ${shard} is back at batch ${found} of ${owed}`,
    );
}

/** Gives no answer from tables that may lack rows. */
export function whileWhole(reader: Reader, group: GroupParts): Reader {
  const refuseIfLost = (): void => {
    const { aborted, reason } = group.lost?.signal ?? {};
    if (aborted)
      throw new Unavailable(
        `${reason.message}, so the tables must be rebuilt: \`freshet rebuild\` shows how that stands`,
      );
  };
  const guarded =
    <Arguments extends unknown[], T>(read: (...given: Arguments) => Promise<T>) =>
    async (...given: Arguments): Promise<T> => {
      refuseIfLost();
      try {
        return await read(...given);
      } catch (error) {
        if (noteLoss(group, error)) refuseIfLost();
        throw error;
      }
    };
  return Object.fromEntries(
    Object.entries(reader).map(([name, read]) => [name, read && guarded(read)]),
  ) as Reader;
}
