import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { installed, type Package } from "./cache.ts";
import { composeFiles } from "./compose.ts";
import { condaPackage, debianPackage } from "./registries.ts";
import { run } from "./run.ts";

const IS_X64 = process.arch === "x64";

/** A docker-compose that needs no Docker. Off x86-64 it is Debian's, which is written in Python. */
export const composeReader: Package = IS_X64
  ? condaPackage("docker-compose", "5.5.1")
  : debianPackage("docker-compose", ["docker-compose"]);

/** The stack as docker-compose understands it, given these variables and no others. */
export async function composeConfig(variables: Record<string, string>, sink?: string): Promise<unknown> {
  const home = await installed(composeReader);
  const program = join(home, IS_X64 ? "env/bin" : "usr/bin", "docker-compose");
  const noVariables = join(home, "empty.env");
  writeFileSync(noVariables, "");
  const env = { ...variables, PYTHONPATH: join(home, "usr/lib/python3/dist-packages") };
  return Bun.YAML.parse(
    await run([program, "--env-file", noVariables, ...composeFiles(sink), "config"], { env }),
  );
}
