import type { Command } from "commander";
import type { Settings } from "../settings/settings.ts";

export function addVerify(_program: Command, _settings: () => Settings): void {}
