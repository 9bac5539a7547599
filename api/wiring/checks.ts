import { Hono } from "hono";
import { z } from "zod";
import { unlessAborted } from "../../modules/links/mod.ts";
import { originsOf } from "../../modules/model/mod.ts";
import {
  CHECK_RESULT,
  type CheckResult,
  type Inspected,
  Inspection,
  Inspector,
} from "../../modules/quality/mod.ts";
import { endpoint } from "../http/endpoint.ts";
import type { Arrears, ExtensionParts, OpenExtension } from "./extension.ts";

export const openChecks: OpenExtension = async (parts) => {
  const { warehouse } = parts;
  const { checks } = warehouse.parts.model;
  const inspected = inspectedOf(parts);
  const inspector = new Inspector(checks, inspected);
  const routes = new Hono().post(
    "/v1/checks",
    endpoint({
      scope: "admin",
      summary: "Run every quality check now, at full speed and with no grace",
      reply: z.object({ checks: z.array(CHECK_RESULT) }),
    }),
    async (context) => {
      await warehouse.settled();
      const results: CheckResult[] = [];
      for (const check of checks)
        results.push(await Inspection.once(check, inspected, context.req.raw.signal));
      return context.json({ checks: results });
    },
  );
  return {
    routes,
    status: () => ({ checks: inspector.results }),
    start: () => inspector.start(),
    close: () => inspector.close(),
  };
};

/** A rebuild replaces the warehouse's parts, so each is read at its use. */
export function inspectedOf({
  warehouse,
  extensions,
}: Pick<ExtensionParts, "warehouse" | "extensions">): Inspected {
  return {
    zone: warehouse.parts.zone,
    now: warehouse.parts.now,
    sink: () => warehouse.reader,
    runner: () => warehouse.runner,
    hindrance: () => {
      if (warehouse.isOutdated) return "The tables are outdated, and wait for a rebuild";
      return warehouse.isReady ? null : "Freshet is catching up with its log";
    },
    rowsWritten: ({ name }) => warehouse.pipeline.statistics.writtenTo(name)?.rows ?? 0,
    bulletin: () => warehouse.bulletin,
    // The counts include other processes' batches, of which nothing but this tells.
    delivered: (signal) =>
      warehouse.isShared ? unlessAborted(warehouse.settled(), signal) : warehouse.runner.delivered,
    lagMs(tables) {
      const feeds = ({ origin }: Arrears): boolean =>
        tables.some((table) => originsOf(table, Object.keys(table.columns)).includes(origin));
      const arrears = extensions.flatMap((extension) => extension.arrears?.() ?? []).filter(feeds);
      return Math.max(warehouse.lagMs, ...arrears.map(({ lagMs }) => lagMs));
    },
  };
}
