// The OpenAPI document, and Swagger UI to read it with.
import { readFile } from "node:fs/promises";
import { Hono } from "hono";
import { z } from "zod";
import { endpoint, operationsOf } from "../endpoint.ts";
import { ApiDocument } from "./document.ts";

const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Freshet API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="docs/viewer.css">
<div id="reference"></div>
<script src="docs/viewer.js"></script>
</html>`;

const START =
  'SwaggerUIBundle({ url: "openapi.json", dom_id: "#reference", tagsSorter: "alpha", validatorUrl: null });';

/** The browser itself then refuses whatever the viewer might fetch from elsewhere. */
const POLICY =
  "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'";

const DOCUMENT = endpoint({
  scope: "any",
  summary: "Describe this API, with the running model's cubes and reports",
  reply: z.looseObject({ openapi: z.string() }),
});

const viewer = (summary: string, type: string) => endpoint({ scope: "any", summary, produces: [type] });

const fromLibrary = (name: string): Promise<string> =>
  readFile(new URL(import.meta.resolve(`swagger-ui-dist/${name}`)), "utf8");

export function referenceRoutes(app: Hono, open: readonly string[]): Hono {
  return new Hono()
    .get("/openapi.json", DOCUMENT, (context) => context.json(new ApiDocument(operationsOf(app), open)))
    .get("/docs", viewer("Show this reference", "text/html"), (context) =>
      context.html(PAGE, 200, { "Content-Security-Policy": POLICY }),
    )
    .get("/docs/viewer.css", viewer("Its styles", "text/css"), async (context) =>
      context.body(await fromLibrary("swagger-ui.css"), 200, { "Content-Type": "text/css; charset=utf-8" }),
    )
    .get("/docs/viewer.js", viewer("Its script", "text/javascript"), async (context) =>
      context.body(`${await fromLibrary("swagger-ui-bundle.js")}\n${START}`, 200, {
        "Content-Type": "text/javascript; charset=utf-8",
      }),
    );
}
