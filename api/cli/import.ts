import type { Command } from "commander";
import type { Settings } from "../settings/settings.ts";

export function addImport(_program: Command, _settings: () => Settings): void {}
