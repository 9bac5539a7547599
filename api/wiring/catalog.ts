import { Hono } from "hono";
import { catalogRoutes } from "../http/catalog.ts";
import { explainRoutes } from "../http/explain.ts";
import type { OpenExtension } from "./extension.ts";

export const openCatalog: OpenExtension = async ({ settings, warehouse }) => ({
  routes: new Hono()
    .route("/", catalogRoutes(warehouse))
    .route("/", explainRoutes(warehouse, settings.sink.kind)),
  close: async () => {},
});
