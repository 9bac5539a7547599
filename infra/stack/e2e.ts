import { installed } from "./cache.ts";
import { chromiumProgram } from "./chromium.ts";
import { composeAnswers, composeCommand, freePorts, newSecrets, UP } from "./compose.ts";
import { composeReader } from "./compose-reader.ts";
import { CHECKOUT_ID, ownGroup, ROOT, removeGroup } from "./local.ts";
import { nginxPackage } from "./nginx.ts";
import { prometheusPackage } from "./prometheus.ts";
import { runVisibly } from "./run.ts";
import { SERVERS } from "./servers/mod.ts";

export type Way = "compose" | "local";

/** Runs end-to-end tests, by default all, and leaves no server behind. Throws if any test fails. */
export async function runE2e(paths: string[], way?: Way): Promise<void> {
  const files =
    paths.length > 0 ? paths : [...new Bun.Glob("{api,modules,test}/**/*.e2e.ts").scanSync(ROOT)].sort();
  if (way ? way === "compose" : await composeAnswers()) return onCompose(files);
  console.log("Testing on local processes");
  await installEverything();
  await runTests(files, process.env, interruption());
}

async function installEverything(): Promise<void> {
  const available = Object.values(SERVERS).filter(({ unavailable }) => !unavailable);
  const results = await Promise.allSettled([
    ...[composeReader, nginxPackage, prometheusPackage, ...available.map((server) => server.package)].map(
      installed,
    ),
    chromiumProgram(),
  ]);
  const failures = results.flatMap((result) => (result.status === "rejected" ? result.reason.message : []));
  if (failures.length > 0) throw new Error(failures.join("\n"));
}

/** A project, ports and secrets of its own keep it apart from the stack of `make up`. */
async function onCompose(files: string[]): Promise<void> {
  console.log("Testing on Docker Compose");
  const project = `freshet-e2e-${CHECKOUT_ID}`;
  const env = { ...process.env, ...newSecrets(), ...(await freePorts()), STACK_COMPOSE_PROJECT: project };
  const down = (): Promise<void> => runVisibly(composeCommand(project, ["down", "--volumes"]), { env });
  const signal = interruption();
  // A run that was killed outright has left volumes with other passwords.
  await down();
  try {
    await runVisibly(composeCommand(project, UP), { env, signal });
    await runTests(files, env, signal);
  } finally {
    await down();
  }
}

/** The tests start each local server when they first need it. */
export async function runTests(files: string[], env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<void> {
  const command = [process.execPath, "test", "--timeout", "300000", ...files.map((file) => `./${file}`)];
  const group = ownGroup();
  await runVisibly(command, { cwd: ROOT, env: { ...env, STACK_GROUP: group }, signal }).finally(() =>
    removeGroup(group),
  );
}

/** Ctrl-C then ends what is running, while this process stays to clean up. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => controller.abort());
  return controller.signal;
}
