import { openBareReports } from "../http/bare-reports.ts";
import { openBackup } from "./backup.ts";
import { openCatalog } from "./catalog.ts";
import { openChecks } from "./checks.ts";
import { openDashboard } from "./dashboard.ts";
import { openDisk } from "./disk.ts";
import type { OpenExtension } from "./extension.ts";
import { openFiles } from "./files.ts";
import { openSeat } from "./group.ts";
import { openMysql } from "./mysql.ts";
import { openRebuild } from "./rebuild.ts";
import { openRisk } from "./risk.ts";
import { openRoutes } from "./routes.ts";

/** In the order that they open. Routes come first, since the others may read routed tables. */
export const EXTENSIONS: readonly OpenExtension[] = [
  openRoutes,
  openSeat,
  openRebuild,
  openBackup,
  openFiles,
  openMysql,
  openRisk,
  openBareReports,
  openCatalog,
  openChecks,
  openDashboard,
  openDisk,
];
