import type { Zone } from "../../modules/calendar/mod.ts";
import type { Links } from "../../modules/links/mod.ts";
import type { Member, Sites } from "../../modules/rebuild/mod.ts";
import type { Settings } from "../settings/settings.ts";
import type { DataFolder } from "./data-folder.ts";
import { type Group, openShared } from "./group.ts";
import { freePlace, openPlace, type Place } from "./place.ts";

export interface SiteParts {
  readonly logId: string;
  readonly folder: DataFolder;
  readonly zone: Zone;
  readonly links: Links;
  readonly group: Group | undefined;
}

/** The settings for a generation in this kind of sink, if they say where that is. */
export function settingsFor(settings: Settings, kind: string): Settings | null {
  const sink = [settings.sink, ...settings.previousSinks].find((known) => known.kind === kind);
  return sink ? { ...settings, sink } : null;
}

export function sitesOf(settings: Settings, { folder, logId, zone, links, group }: SiteParts): Sites {
  const locate = async ({ name, sink }: Member): Promise<[Settings, Place]> => [
    settingsFor(settings, sink) ?? settings,
    { folder: await folder.generation(name, logId), generation: name, zone, links },
  ];
  return {
    sink: settings.sink.kind,
    reaches: ({ sink, recipe }) =>
      settingsFor(settings, sink) !== null && (!recipe.shards || group !== undefined),
    async open(member) {
      const where = await locate(member);
      const count = member.recipe.shards;
      if (count && group) return openShared(...where, group, { count, source: null });
      return openPlace(...where);
    },
    async free(member) {
      await freePlace(...(await locate(member)));
      await folder.forget(member.name);
    },
  };
}
