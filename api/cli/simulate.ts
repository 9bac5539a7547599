import { appendFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DAY_MS, Zone } from "../../modules/calendar/mod.ts";
import { commerce, type ShopOptions, simulateShop } from "../../modules/commerce/mod.ts";
import { spanOf } from "../../modules/query/mod.ts";
import { SetupError } from "../errors.ts";
import type { Settings } from "../settings/settings.ts";
import { Client } from "./client.ts";
import { type Deliver, Feed } from "./feed.ts";
import { interruption } from "./serve.ts";

export interface SimulateOptions extends Partial<ShopOptions> {
  readonly days: number;
  readonly start?: string;
  readonly records?: number;
  readonly follow?: boolean;
  readonly out?: string;
}

interface Destination {
  readonly timezone: string;
  readonly deliver: Deliver;
  finish(): Promise<void>;
}

export async function simulate(
  settings: Settings,
  { days, start, records, follow, out, ...shop }: SimulateOptions,
): Promise<void> {
  const interrupted = interruption();
  const destination = await (out === undefined ? toWarehouse(settings) : toFiles(out, settings));
  try {
    const zone = new Zone(destination.timezone);
    const startMs =
      start === undefined
        ? zone.startOf(zone.dayOf(Date.now() - days * DAY_MS))
        : spanOf(start, zone)?.fromMs;
    if (startMs === undefined)
      throw new SetupError(`--start must be a date such as 2026-12-01, got "${start}"`);
    const endMs = start === undefined || follow ? Date.now() : startMs + days * DAY_MS - 1;

    const feed = new Feed(
      simulateShop({ ...shop, startMs, timezone: zone.timezone }),
      destination.deliver,
      interrupted,
    );
    await feed.sendUntil(records === undefined ? endMs : Infinity, records);
    console.log(`Simulated ${feed.sent.toLocaleString("en")} records from ${zone.format(startMs)}`);
    if (follow) await feed.follow();
  } catch (error) {
    // The simulator's way of naming an option that is out of range.
    throw error instanceof RangeError ? new SetupError(error.message) : error;
  } finally {
    await destination.finish();
  }
}

async function toWarehouse(settings: Settings): Promise<Destination> {
  const client = await Client.connect(settings);
  const { timezone } = (await (await client.call("/v1/meta")).json()) as { timezone: string };
  return {
    timezone,
    deliver: (source, lines) => client.call(`/v1/ingest/${source}`, lines),
    finish: () => client.call("/v1/ingest/cdc?wait=true", "").then(client.close, client.close),
  };
}

async function toFiles(directory: string, settings: Settings): Promise<Destination> {
  const pathOf = (source: string): string => join(directory, `${source}.ndjson`);
  await mkdir(directory, { recursive: true });
  for (const { name } of commerce.sources) {
    await writeFile(pathOf(name), "", { flag: "wx" }).catch((error: Error) => {
      throw new SetupError(`Cannot create ${pathOf(name)}: ${error.message}`);
    });
  }
  return {
    timezone: settings.timezone ?? commerce.timezone,
    deliver: (source, lines) => appendFile(pathOf(source), lines),
    finish: async () => {},
  };
}
