// Finds where to go on from: the saved position if the server still has it, and otherwise a new snapshot.
import { PositionLost } from "./binlog/follower.ts";
import type { Declared } from "./outlet.ts";
import { type Epoch, newCopy } from "./progress.ts";
import type { Address } from "./server/address.ts";
import { readCatalog } from "./server/catalog.ts";
import { Clock } from "./server/clock.ts";
import { Database, errnoOf } from "./server/database.ts";
import { fileNumberOf, showPlace } from "./server/place.ts";
import { checkRequirements, missingGrant, Obstacle, PRIVILEGE_DENIED } from "./server/requirements.ts";
import { Server } from "./server/server.ts";
import { heedRoutes, Session, type SessionParts } from "./session.ts";

const BINLOG_UNREADABLE = 1236;
const ACCESS_DENIED = 1045;

export type OpeningParts = Pick<SessionParts, "outlet" | "progress" | "backlog" | "warn">;
type Connected = Omit<SessionParts, "epoch">;

export function isPositionLost(error: unknown): error is Error {
  return error instanceof PositionLost || errnoOf(error) === BINLOG_UNREADABLE;
}

/** `lost` is why the last session's position is of no more use, if it is not. */
export async function openSession(
  address: Address,
  given: OpeningParts,
  lost: Error | null,
): Promise<Session> {
  const database = await Database.open(address);
  let session: Session | undefined;
  try {
    const server = await Server.of(database);
    await checkRequirements(server);
    await heedRoutes(given);
    const parts = { ...given, server, clock: new Clock(server) };
    const saved = parts.progress.epoch;
    const why = saved && ((await whyLost(server, saved)) ?? lost?.message);
    if (why)
      parts.warn(`${why}. Every table is copied again, and rows that were deleted meanwhile are removed`);
    const epoch = saved && !why ? saved : await beginEpoch(parts);
    session = new Session({ ...parts, epoch }, await readCatalog(server));
    await session.opened;
    for (const table of parts.outlet.keyless.filter((name) => epoch.checkpoint.tables.has(name)))
      parts.warn(`${table} is not read, since the model declares no key for it`);
    return session;
  } catch (error) {
    database.close();
    if (!session) throw error;
    if (isPositionLost(error) && !lost) return openSession(address, given, error);
    if (errnoOf(error) !== PRIVILEGE_DENIED && errnoOf(error) !== ACCESS_DENIED) throw error;
    throw new Obstacle(missingGrant(session.parts.server, "REPLICATION SLAVE"));
  }
}

async function whyLost(
  server: Server,
  { server: identity, checkpoint: { place } }: Epoch,
): Promise<string | null> {
  if (server.identity !== identity) return `The server is no longer ${identity}, but ${server.identity}`;
  const files = await server.files();
  if (files.some(({ file, offset }) => file === place.file && offset >= place.offset)) return null;
  if (!files.every((file) => fileNumberOf(file) > fileNumberOf(place)))
    return `The binlog was reset or cut short, and no longer has ${showPlace(place)}`;
  const setting =
    "binlog_expire_logs_seconds" in server.variables ? "binlog_expire_logs_seconds" : "expire_logs_days";
  return `${place.file} was purged before it was read: set ${setting} to longer than Freshet may be stopped or behind`;
}

async function beginEpoch({ server, clock, outlet, progress }: Connected): Promise<Epoch> {
  const { timeMs, ...place } = await clock.read(performance.now());
  const { tables } = await readCatalog(server);
  const before = progress.epoch;
  const names = new Set([...tables.keys(), ...(before?.checkpoint.tables.keys() ?? [])]);
  const stale = before ? names : await withRows(outlet.declared);
  for (const table of names) {
    if (outlet.isShadow(table)) continue;
    if (stale.has(table)) progress.owe(table, "snapshot");
    else progress.copies.set(table, newCopy());
  }
  progress.epoch = {
    number: Math.max(Math.floor(timeMs / 1000), (before?.number ?? 0) + 1),
    server: server.identity,
    checkpoint: { place, createdMs: null, reached: place, tables },
  };
  return progress.epoch;
}

/** A warehouse that has lost its data folder, or was fed by another tool, has rows and no position. */
async function withRows(declared: readonly Declared[]): Promise<Set<string>> {
  const tables = new Set<string>();
  for (const [generation, own] of Map.groupBy(declared, ({ generation }) => generation))
    for (const { name } of await generation.seenAmong(own.map(({ spec }) => spec))) tables.add(name);
  return tables;
}
