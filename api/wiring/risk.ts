import { Hono } from "hono";
import { HAND_LISTS, Rulings } from "../../modules/risk/mod.ts";
import { auditRoutes } from "../http/risk/audit.ts";
import { entryRoutes } from "../http/risk/entries.ts";
import { ruleRoutes } from "../http/risk/rules.ts";
import { verdictRoutes } from "../http/risk/verdict.ts";
import type { OpenExtension } from "./extension.ts";

export const openRisk: OpenExtension = async (parts) => {
  const { model, zone, now } = parts.warehouse.parts;
  if (!model.risk) return null;
  const desk = { risk: model.risk, rulings: new Rulings(parts.control, now), zone, now };
  const all = [
    verdictRoutes(desk, parts),
    ruleRoutes(desk),
    ...HAND_LISTS.map((list) => entryRoutes(desk, list)),
    auditRoutes(desk),
  ];
  return {
    routes: all.reduce((routes, own) => routes.route("/v1/risk", own), new Hono()),
    close: async () => {},
  };
};
