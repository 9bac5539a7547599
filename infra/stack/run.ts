import { type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import { text } from "node:stream/consumers";

/** Where to get the tools that a machine may lack. */
const HOW_TO_GET: Record<string, string> = {
  docker: "Docker with its Compose plugin",
  mvn: "Maven (Debian: apt-get install maven)",
  micromamba: "micromamba (https://mamba.readthedocs.io)",
  python3: "Python 3 with pip (Debian: apt-get install python3-pip)",
  unzip: "unzip (Debian: apt-get install unzip)",
};

/** Runs a command to its end and gives what it printed. A failure carries its output. */
export async function run(
  [program = "", ...args]: string[],
  { input, ...options }: SpawnOptions & { input?: string } = {},
): Promise<string> {
  demand(program);
  const child = spawn(program, args, { ...options, stdio: "pipe" });
  // A command that ends without reading its input is judged by its exit code.
  child.stdin.on("error", () => {}).end(input);
  const [output, errors, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  if (code !== 0) throw new Error(`${program} ended with code ${code}:\n${lastLines(output + errors)}`);
  return output;
}

/** Runs a command to its end, on this terminal. */
export async function runVisibly(
  [program = "", ...args]: string[],
  options: SpawnOptions = {},
): Promise<void> {
  demand(program);
  const [code] = await once(spawn(program, args, { ...options, stdio: "inherit" }), "close");
  if (code !== 0) throw new Error(`${basename(program)} ${args[0]} ended with code ${code}`);
}

function demand(program: string): void {
  if (!Bun.which(program)) throw new Error(`${program} is missing: install ${HOW_TO_GET[program] ?? "it"}`);
}

export function lastLines(output: string): string {
  return output.trimEnd().split("\n").slice(-30).join("\n");
}
