import { type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";

/** Where to get each tool that an install needs. */
const HOW_TO_GET: Record<string, string> = {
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
  if (!Bun.which(program)) throw new Error(`${program} is missing: install ${HOW_TO_GET[program] ?? "it"}`);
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

export function lastLines(output: string): string {
  return output.trimEnd().split("\n").slice(-30).join("\n");
}
