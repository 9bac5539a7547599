import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { simulateShop } from "../../modules/commerce/mod.ts";
import { startServer } from "../server.ts";
import { readSettings } from "../settings/settings.ts";
import { Client } from "./client.ts";
import { Feed } from "./feed.ts";
import { interruption, runUntil } from "./serve.ts";

/** The demo takes only these, so that no other setting can point it at real data. */
const SETTINGS_TAKEN = [
  "FRESHET_HOST",
  "FRESHET_PORT",
  "FRESHET_ADMIN_TOKEN",
  "FRESHET_OPEN",
  "FRESHET_TIMEZONE",
  "FRESHET_LOG_LEVEL",
];

export async function demo({ days, seed }: { days: number; seed: number }): Promise<void> {
  const interrupted = interruption();
  const dataDir = await mkdtemp(join(tmpdir(), "freshet-demo-"));
  try {
    const taken = Object.fromEntries(SETTINGS_TAKEN.map((name) => [name, process.env[name]]));
    const server = await startServer(readSettings({ ...taken, FRESHET_DATA_DIR: dataDir }));
    const { zone } = server.warehouse.parts;
    const client = Client.of(server);
    const shop = simulateShop({
      seed,
      startMs: zone.startOf(zone.dayOf(Date.now()) - days),
      timezone: zone.timezone,
    });
    const feed = new Feed(shop, (source, lines) => client.call(`/v1/ingest/${source}`, lines), interrupted);

    const stream = async (): Promise<void> => {
      console.log(`Simulating ${days} days of a shop's history, and today so far...`);
      await feed.sendUntil(Date.now());
      await server.warehouse.settled();
      if (!interrupted.aborted) console.log(welcome(server.url, feed.sent));
      await feed.follow();
    };
    const streamed = stream();
    const ended = new AbortController();
    streamed.catch(() => {}).finally(() => ended.abort());
    await runUntil(ended.signal, server);
    await streamed;
  } finally {
    await rm(dataDir, { recursive: true, force: true });
  }
}

function welcome(url: string, records: number): string {
  return `
The dashboard is at ${url}

It shows ${records.toLocaleString("en")} records, and more are arriving. The API has the same figures:

  curl ${url}/v1/bi/overview
  curl '${url}/v1/bi/top/skus?date=yesterday&format=csv'
  curl ${url}/v1/query -d '{"measures": ["order_lines.amount"], "dimensions": ["order_lines.brand"], "limit": 5}'

Ctrl-C stops the demo and removes its data.`;
}
