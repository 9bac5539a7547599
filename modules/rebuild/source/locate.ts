// Finds the files behind a model and its imports.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";

export interface Imported {
  readonly path: string;
  /** Stands for the text of a file that is not read: Freshet's own, a package's, or the runtime's. */
  readonly identity?: string;
  readonly isFreshet?: boolean;
}

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const FRAME = /^\s*at (?:.*? \(|async )?(.+):\d+:\d+\)?$/gm;

/** The engine has a revision of its own. A model that comes with it is read like any other. */
const isEngine = (path: string): boolean =>
  path.startsWith(ROOT) && /^(api|modules)[\\/](?!commerce)/.test(path.slice(ROOT.length));

/** The files on a stack trace that are not the engine's, nor those of a library that only calls the code. */
export function filesOn(stack: string): string[] {
  const paths = Array.from(stack.matchAll(FRAME), ([, at = ""]) =>
    at.startsWith("file:") ? fileURLToPath(at) : at,
  );
  return paths
    .filter((path) => isAbsolute(path) && existsSync(path) && !isEngine(path))
    .filter((path, at) => at === 0 || !path.includes("node_modules"))
    .map((path) => realpathSync(path));
}

export function locate(specifier: string, importer: string): Imported {
  const require = createRequire(/^freshet($|\/)/.test(specifier) ? import.meta.url : importer);
  // Only the second knows URLs, and Deno's import map.
  const path =
    resolved(() => require.resolve(specifier)) ??
    (specifier.startsWith(".") ? null : resolved(() => fileURLToPath(import.meta.resolve(specifier))));
  if (path !== null && isEngine(path)) return { path, identity: "freshet", isFreshet: true };
  const isOwn =
    specifier.startsWith(".") || specifier.startsWith("freshet/") || !path?.includes("node_modules");
  if (path !== null && isOwn) return { path };
  const identity = `${specifier.replace(/^node:/, "")}@${versionOf(specifier, require)}`;
  return { path: identity, identity };
}

function resolved(resolve: () => string): string | null {
  try {
    const path = resolve();
    return isAbsolute(path) ? realpathSync(path) : null;
  } catch {
    return null;
  }
}

function versionOf(specifier: string, require: NodeJS.Require): string {
  const [name = ""] = /^(@[^/]+\/)?[^/]+/.exec(specifier) ?? [];
  const manifests = (require.resolve.paths(name) ?? []).map((folder) => join(folder, name, "package.json"));
  const manifest = manifests.find((path) => existsSync(path));
  return manifest ? JSON.parse(readFileSync(manifest, "utf8")).version : "";
}
