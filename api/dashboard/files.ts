// Serves the page, its source with the types stripped, and its libraries from node_modules. There is no build.
import { createHash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { getMimeType } from "hono/utils/mime";
import { endpoint } from "../http/endpoint.ts";

const WEB = fileURLToPath(new URL("web", import.meta.url));

/** What the page imports, and the module that it gets. */
const LIBRARIES = {
  preact: "preact",
  "preact/hooks": "preact/hooks",
  "preact/jsx-runtime": "preact/jsx-runtime",
  "@preact/signals": "@preact/signals",
  "@preact/signals-core": "@preact/signals-core",
  echarts: "echarts/dist/echarts.esm.min",
};
const FONT = "@fontsource-variable/inter/files/inter-latin-wght-normal.woff2";

const IMPORT_MAP = JSON.stringify({
  imports: Object.fromEntries(Object.keys(LIBRARIES).map((name) => [name, `./assets/lib/${name}.js`])),
});

const digest = (content: string | Uint8Array): string =>
  createHash("sha256").update(content).digest("base64");

const POLICY = [
  "default-src 'none'",
  `script-src 'self' 'sha256-${digest(IMPORT_MAP)}'`,
  ...["style", "img", "font", "connect"].map((kind) => `${kind}-src 'self'`),
  ...["base-uri", "form-action", "frame-ancestors"].map((directive) => `${directive} 'none'`),
].join("; ");

interface Asset {
  readonly type: string;
  readonly tag: string;
  readonly plain: Uint8Array<ArrayBuffer>;
  readonly zipped: Uint8Array<ArrayBuffer>;
}

/** The file behind each name that may be asked for. No request's path reaches the file system. */
async function listFiles(): Promise<Map<string, string>> {
  const resolve = (specifier: string): string => fileURLToPath(import.meta.resolve(specifier));
  const own = (await readdir(WEB, { recursive: true, withFileTypes: true }))
    .filter(({ name }) => /\.(tsx?|css|svg|html)$/.test(name))
    .map(({ parentPath, name }) => join(parentPath, name));
  return new Map([
    ...own.map((path) => [relative(WEB, path).replaceAll("\\", "/"), path] as const),
    ...Object.entries(LIBRARIES).map(([name, module]) => [`lib/${name}.js`, resolve(module)] as const),
    ["lib/inter.woff2", resolve(FONT)],
  ]);
}

async function prepare(path: string): Promise<Asset> {
  let plain = await readFile(path);
  if (path.endsWith(".html"))
    plain = Buffer.from(
      `${plain}`.replace("<!-- imports -->", `<script type="importmap">${IMPORT_MAP}</script>`),
    );
  if (/\.tsx?$/.test(path)) plain = Buffer.from(await compile(`${plain}`, path));
  const type = getMimeType(path.replace(/\.tsx?$/, ".js")) ?? "application/octet-stream";
  return { type, tag: `W/"${digest(plain)}"`, plain, zipped: await promisify(gzip)(plain) };
}

async function compile(source: string, path: string): Promise<string> {
  const { transform } = await import("sucrase");
  return transform(source, {
    transforms: path.endsWith("x") ? ["typescript", "jsx"] : ["typescript"],
    jsxRuntime: "automatic",
    jsxImportSource: "preact",
    production: true,
    disableESTransforms: true,
  }).code;
}

function send(context: Context, { type, tag, plain, zipped }: Asset): Response {
  const headers = {
    "Content-Type": type,
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
    Vary: "Accept-Encoding",
    ETag: tag,
  };
  if (context.req.header("If-None-Match") === tag) return context.body(null, 304, headers);
  return context.req.header("Accept-Encoding")?.includes("gzip")
    ? context.body(zipped, 200, { ...headers, "Content-Encoding": "gzip" })
    : context.body(plain, 200, headers);
}

const open = (summary: string, type: string): MiddlewareHandler =>
  endpoint({ scope: "public", summary, produces: [type], statuses: [200, 304] });

export function fileRoutes(): Hono {
  let files: Promise<Map<string, string>> | undefined;
  const prepared = new Map<string, Promise<Asset>>();
  const serve = async (context: Context, name: string): Promise<Response> => {
    files ??= listFiles();
    const path = (await files).get(name);
    return path ? send(context, await prepared.getOrInsertComputed(path, prepare)) : context.notFound();
  };
  return new Hono()
    .get("/", open("Show the dashboard", "text/html"), (context) => serve(context, "index.html"))
    .get("/assets/:name{.+}", open("Give a file of the dashboard", "*/*"), (context) =>
      serve(context, context.req.param("name")),
    );
}
