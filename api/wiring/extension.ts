import type { Hono } from "hono";
import type { Control } from "../../modules/control/mod.ts";
import type { Rebuilds } from "../../modules/rebuild/mod.ts";
import type { Warehouse } from "../../modules/runtime/mod.ts";
import type { Settings } from "../settings/settings.ts";
import type { DataFolder } from "./data-folder.ts";
import type { Group } from "./group.ts";

/** Why the answers that read a source table are older than the log. */
export interface Arrears {
  /** The table's full name. */
  readonly origin: string;
  readonly lagMs: number;
  readonly warning: string;
}

/** Something that runs beside the warehouse, such as a collector. */
export interface Extension {
  /** Served once the warehouse is ready. */
  readonly routes?: Hono;
  /** Served from the start, as pages and their files are. */
  readonly earlyRoutes?: Hono;
  /** Fields to add to `/v1/status`. */
  status?(): object | Promise<object>;
  /** What its source has and the log does not yet. */
  arrears?(): Arrears[];
  /** Called when Freshet serves, but not when a command opens the folder for one job. */
  start?(): void | Promise<void>;
  /** Called as the server stops listening, to end the replies that would go on for ever. */
  drain?(): void;
  /** Called before the warehouse closes. */
  close(): Promise<void>;
}

export interface ExtensionParts {
  readonly settings: Settings;
  readonly warehouse: Warehouse;
  readonly control: Control;
  readonly rebuilds: Rebuilds;
  readonly folder: DataFolder;
  /** A collector's position holds only for the log that it has written to. */
  readonly logId: string;
  /** Unset for a process that is in none. */
  readonly group: Group | undefined;
  /** All of them, once they have opened. */
  readonly extensions: readonly Extension[];
}

/** Gives null if the settings do not ask for it. */
export type OpenExtension = (parts: ExtensionParts) => Promise<Extension | null>;
