// The two ways in which a table is read: to copy its rows, and to find those that are gone.
import { keyOf, ScratchMap } from "../../rows/mod.ts";
import type { Messages } from "../messages.ts";
import { ModelRows, parseRow } from "../model-rows.ts";
import { type Declared, fieldsOf, type Outlet } from "../outlet.ts";
import type { Copy } from "../progress.ts";
import type { Clock } from "../server/clock.ts";
import type { Server } from "../server/server.ts";
import { mirrorsOf } from "../stored/mirrors.ts";
import { storedRows } from "../stored/rows.ts";
import { scan } from "./scan.ts";

export interface JobParts {
  readonly server: Server;
  readonly clock: Clock;
  readonly outlet: Outlet;
  readonly messages: Messages;
  readonly signal: AbortSignal;
}

/**
 * Logs a table's rows, each chunk as of a place in the binlog, from which the changes that are logged beside it
 * take over. `copy` advances as they become durable. Gives false if it stopped short because `goesOn` said so.
 */
export async function copyRows(
  { server, clock, outlet, messages, signal }: JobParts,
  table: string,
  copy: Copy,
  { sinceMs, goesOn }: { sinceMs: number; goesOn: () => boolean },
): Promise<boolean> {
  const origin = `mysql:${server.database.name}.${table}`;
  let reading = await clock.read(sinceMs);
  let sending = Promise.resolve();
  if (!copy.after) copy.rows = 0;
  try {
    for await (const { rows, cursor } of scan(server, table, outlet.policyFor(table), {
      after: copy.after,
    })) {
      await sending;
      sending = outlet.send(origin, messages.ofReading(table, "snapshot", reading, rows), signal).then(() => {
        copy.after = cursor ?? copy.after;
        copy.rows += rows.length;
      });
      // It is awaited after the next chunk has been read.
      sending.catch(() => {});
      if (!cursor) continue;
      if (!goesOn()) return false;
      reading = await clock.read(sinceMs);
    }
    return true;
  } finally {
    await sending;
  }
}

/** Logs a delete for each row that came from the database and is no longer there. It is safe to repeat. */
export async function sweepRows(
  { server, clock, outlet, messages, signal }: JobParts,
  declared: Declared,
  sinceMs: number,
): Promise<void> {
  const { spec, generation } = declared;
  const table = spec.name;
  using gone = new ScratchMap();
  await outlet.destination.settled();
  for await (const keys of keysHeld(declared, signal)) {
    signal.throwIfAborted();
    for (const key of keys) gone.add(key);
  }
  if (gone.size === 0) return;

  // A row that is written after this wins over its delete.
  const reading = await clock.read(sinceMs);
  const model = new ModelRows(spec, generation.parts.zone);
  for await (const { rows } of scan(server, table, outlet.policyFor(table), {
    only: fieldsOf(spec, spec.key),
  })) {
    for (const row of rows) {
      const key = model.keyOf(parseRow(row));
      if (key !== null) gone.delete(key);
    }
  }
  for (const page of gone.pages()) {
    const keys = page.map(([key]) => key);
    const provenance = await generation.provenanceOf(spec, keys);
    const rows = keys
      .filter((_, at) => provenance[at] === "database")
      .map((key) => JSON.stringify(model.rowWith(key)));
    await outlet.send(
      `mysql:${server.database.name}.${table}`,
      messages.ofReading(table, "delete", reading, rows),
      signal,
    );
  }
}

/** The state also has each key that was ever deleted, and each sweep would delete it again, so a stored table is the better list. */
async function* keysHeld({ spec, generation }: Declared, signal: AbortSignal): AsyncGenerator<string[]> {
  const mirror = mirrorsOf(spec, generation.parts.model.tables).find(
    ({ table, view, filters }) =>
      view !== "keepDeleted" && filters.length === 0 && generation.horizonOf(table) === -Infinity,
  );
  if (!mirror) return yield* generation.sourceKeys(spec);
  const columns = new Map([...mirror.columns].filter(([name]) => spec.key.includes(name)));
  const keyIn = keyOf(spec.key);
  for await (const rows of storedRows({ ...mirror, columns }, spec.key, generation, signal))
    yield rows.flatMap((row) => keyIn(row) ?? []);
}
