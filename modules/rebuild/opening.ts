// Chooses the generation that answers from a start on.
import { distance, type Log } from "../ingestion/mod.ts";
import type { Notices } from "../links/mod.ts";
import { RecoveryError, type Storage } from "../runtime/mod.ts";
import { changesBetween } from "./changes.ts";
import { spanLeftIn, spanOf } from "./history.ts";
import type { Recipe } from "./recipe.ts";
import type { Member, Roster } from "./roster.ts";
import { closeStorage, lossOf, type Sites } from "./sites.ts";

/** What the model and the settings ask for. */
export interface Wanted {
  readonly recipe: Recipe;
  readonly sites: Sites;
}

/** A generation, and its storage as it was opened. */
export interface Opened {
  readonly member: Member;
  readonly storage: Storage;
}

/** Why a generation is not the one that is wanted. */
export function changesSince({ recipe, sink }: Member, wanted: Wanted): string[] {
  const moved = sink === wanted.sites.sink ? [] : [`FRESHET_SINK was ${sink}, and is ${wanted.sites.sink}`];
  return [...changesBetween(recipe, wanted.recipe), ...moved];
}

/** The generation to fill: the one that was begun, or else an earlier one that only has to catch up, or else a new one. */
export function successorIn(roster: Roster, wanted: Wanted, isPartial = false): Member {
  const fits = (member: Member | null): member is Member =>
    member !== null && !member.isDiscarded && changesSince(member, wanted).length === 0;
  if (fits(roster.filling) && (roster.filling.isPartial || !isPartial)) return roster.filling;
  const earlier = isPartial || fits(roster.serving) ? null : roster.retired.findLast(fits);
  return earlier ?? roster.draft({ recipe: wanted.recipe, sink: wanted.sites.sink, isPartial });
}

/** The one that answered last, unless it is not wanted and has nothing to offer meanwhile. */
export async function openFirst(roster: Roster, wanted: Wanted, log: Log, notices: Notices): Promise<Opened> {
  const { sites } = wanted;
  const { serving } = roster;
  if (serving && sites.reaches(serving)) {
    const storage = await sites.open(serving);
    await using unused = new AsyncDisposableStack();
    unused.defer(() => closeStorage(storage));
    if (changesSince(serving, wanted).length === 0 || (await spanOf(storage.sink)) || lossOf(storage)) {
      unused.move();
      return { member: serving, storage };
    }
  } else if (serving) {
    const { name, sink } = serving;
    const way =
      sink === "duckdb"
        ? "start the process that has their FRESHET_DATA_DIR first"
        : "say where they are in FRESHET_PREVIOUS_SINK_URL";
    if (distance({}, (await spanLeftIn(log)).beginnings) > 0)
      throw new RecoveryError(
        `The tables are in ${sink}, and the log no longer has their beginning. Nothing was changed: go back to FRESHET_SINK=${sink}, or ${way}`,
      );
    notices.warn(
      `The generation ${name} is in ${sink}, out of reach, and is left as it is. New tables answer while they fill from the log`,
    );
  }
  const member = successorIn(roster, wanted);
  return { member, storage: await sites.open(member) };
}
