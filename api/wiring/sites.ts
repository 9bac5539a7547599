import { rm } from "node:fs/promises";
import type { Zone } from "../../modules/calendar/mod.ts";
import type { Control } from "../../modules/control/mod.ts";
import { sharedSink } from "../../modules/group/mod.ts";
import type { Links } from "../../modules/links/mod.ts";
import type { Member, Sites } from "../../modules/rebuild/mod.ts";
import type { Storage } from "../../modules/runtime/mod.ts";
import type { StateStore } from "../../modules/state/mod.ts";
import type { Settings } from "../settings/settings.ts";
import type { DataFolder } from "./data-folder.ts";
import { freeShared, type Group, openShared } from "./group.ts";
import type { ShardTopics } from "./ods.ts";
import { freePlace, openPlace, openSink, type Place } from "./place.ts";

export interface SiteParts {
  readonly logId: string;
  readonly folder: DataFolder;
  readonly zone: Zone;
  readonly links: Links;
  readonly group: Group | undefined;
  readonly shardTopics: ShardTopics | undefined;
  readonly control: Control;
}

/** The settings for a generation in this kind of sink, if they say where that is. */
export function settingsFor(settings: Settings, kind: string): Settings | null {
  const sink = [settings.sink, ...settings.previousSinks].find((known) => known.kind === kind);
  return sink ? { ...settings, sink } : null;
}

export function sitesOf(settings: Settings, parts: SiteParts): Sites {
  const { folder, logId, zone, links, group, shardTopics, control } = parts;
  const locate = async ({ name, sink }: Member): Promise<[Settings, Place]> => [
    settingsFor(settings, sink) ?? settings,
    { folder: await folder.generation(name, logId), generation: name, zone, links },
  ];
  return {
    sink: settings.sink.kind,
    // Of a group's processes, at most one has the folder with a DuckDB.
    reaches: ({ name, sink }) =>
      group && sink === "duckdb" ? folder.has(name) : settingsFor(settings, sink) !== null,
    async open(member) {
      const where = await locate(member);
      const count = member.recipe.shards;
      if (count && group)
        return openShared(...where, group, { count, source: null, lost: new AbortController() });
      if (count && shardTopics) return openLeftByGroup(...where, shardTopics, count);
      return group ? { store: noState(), sink: await openSink(...where) } : openPlace(...where);
    },
    async free(member) {
      const [own, place] = await locate(member);
      const count = member.recipe.shards;
      if (count) {
        await shardTopics?.drop(member.name);
        await freeShared(own, place, control, count);
        await rm(place.folder, { recursive: true, force: true });
      } else await freePlace(own, place);
      await folder.forget(member.name);
    },
  };
}

async function openLeftByGroup(
  settings: Settings,
  place: Place,
  topics: ShardTopics,
  count: number,
): Promise<Storage> {
  const log = await topics.open(place.generation, count, null);
  try {
    const lost = new AbortController();
    const sink = sharedSink({
      count,
      log,
      lost,
      sink: await openSink(settings, { ...place, isShared: true }),
    });
    return { store: noState(() => log.close()), sink, lost };
  } catch (error) {
    log.close();
    throw error;
  }
}

/** Between a group and a lone process the old tables stand still. Their state is left alone, for a way back. */
function noState(onClose = (): void => {}): StateStore {
  const refuse = (): never => {
    throw new Error("Outdated state must not be used");
  };
  const read: StateStore["read"] = async (_, keys) => keys.map(() => undefined);
  return { read, keys: refuse, commit: refuse, claim: refuse, clear: refuse, close: async () => onClose() };
}
