import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { DataFolder } from "../../api/wiring/data-folder.ts";
import { checked } from "./openapi.ts";
import { apiOver } from "./warehouse.ts";

export const ROOT = join(import.meta.dirname, "..", "..");
const MAIN = join(ROOT, "api", "cli", "main.ts");

export const RUNTIMES = { bun: [process.execPath, MAIN], deno: ["deno", "run", "--allow-all", MAIN] };

/** Runs the real command, on a free loopback port and with none of the caller's own settings. */
export function runFreshet(args, settings = {}, runtime = RUNTIMES.bun, cwd = ROOT) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("FRESHET_"));
  const env = { ...Object.fromEntries(inherited), FRESHET_PORT: "0", NO_COLOR: "1", ...settings };
  const [command, ...prefix] = runtime;
  const child = spawn(command, [...prefix, ...args], { env, cwd });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  const exited = once(child, "close").then(([code]) => ({ code, ...output }));
  return { child, output, exited };
}

/** A server process, for `await using`, once it has printed its address. A host is a program that mounts Freshet. */
export async function startProcess(
  settings,
  { runtime = RUNTIMES.bun, args = ["serve"], cwd = ROOT, isHost = false } = {},
) {
  const { child, output, exited } = runFreshet(args, settings, runtime, cwd);
  const url = await new Promise((resolve, reject) => {
    child.stdout.on("data", () => {
      const [address] = /http:\/\/[\d.]+:\d+/.exec(output.stdout) ?? [];
      if (address) resolve(address);
    });
    exited.then(({ stderr }) => reject(new Error(`Freshet did not start: ${stderr}`)), reject);
  });
  const stop = (signal = "SIGTERM") => {
    child.kill(signal);
    return exited;
  };
  const owner = settings.FRESHET_DATA_DIR && (await DataFolder.owner(settings.FRESHET_DATA_DIR));
  const request = (path, init) => fetch(url + path, init);
  return {
    ...apiOver(isHost ? request : await checked(request, settings.FRESHET_ADMIN_TOKEN ?? owner?.token ?? "")),
    url,
    pid: child.pid,
    output,
    exited,
    stop,
    async [Symbol.asyncDispose]() {
      await stop("SIGKILL");
    },
  };
}
