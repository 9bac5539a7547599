// Chooses the log.
import { join } from "node:path";
import type { Zone } from "../../modules/calendar/mod.ts";
import { DiskLog, type Sharing } from "../../modules/ingestion/mod.ts";
import type { Links } from "../../modules/links/mod.ts";
import type { Model } from "../../modules/model/mod.ts";
import type { PublishingOptions } from "../../modules/olap/mod.ts";
import type { RosterNote } from "../../modules/rebuild/mod.ts";
import type { WarehouseParts } from "../../modules/runtime/mod.ts";
import type { Settings } from "../settings/settings.ts";
import { type DataFolder, LOG, ROSTER } from "./data-folder.ts";
import type { Group } from "./group.ts";
import { openKafka } from "./kafka.ts";

export interface Ods extends Pick<WarehouseParts, "log" | "logIsShared" | "backlogBytesMax"> {
  /** The same for the same log, wherever it is opened from. */
  readonly logId: string;
  /** Its generations are listed wherever it is kept. */
  readonly note: RosterNote;
  readonly publishing?: PublishingOptions | undefined;
  readonly group?: Omit<Group, "control"> | undefined;
  /** Set if a group may have used this log, now or earlier. */
  readonly shardTopics?: ShardTopics | undefined;
}

export interface ShardTopics {
  readonly open: Group["shardLog"];
  drop(generation: string): Promise<void>;
}

export interface OdsParts {
  readonly model: Model;
  readonly zone: Zone;
  readonly folder: DataFolder;
  readonly links: Links;
  readonly sharing: Sharing;
}

export async function openOds(settings: Settings, parts: OdsParts): Promise<Ods> {
  if (settings.kafka) return openKafka(settings.kafka, settings.namespace, parts);
  const { folder } = parts;
  const log = await DiskLog.open(join(folder.path, LOG), { retentionMs: settings.logRetentionMs });
  return { log, logId: folder.id, note: folder.note(ROSTER) };
}
