// Chooses the control store.
import { join } from "node:path";
import { type Control, SqliteControl } from "../../modules/control/mod.ts";
import type { Links } from "../../modules/links/mod.ts";
import { loadMysqlControl } from "../../modules/mysql/mod.ts";
import type { Settings } from "../settings/settings.ts";
import { CONTROL, type DataFolder } from "./data-folder.ts";

export async function openControl(settings: Settings, folder: DataFolder, links: Links): Promise<Control> {
  const { controlUrl: address, namespace } = settings;
  if (!address) return new SqliteControl(join(folder.path, CONTROL));
  const { MysqlControl } = await loadMysqlControl();
  return MysqlControl.open({ address, namespace, links });
}
