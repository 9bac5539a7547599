import { Argument, Option, program } from "commander";
import { installed } from "./cache.ts";
import { composeCommand, SECRETS_FILE, saveSecrets, UP } from "./compose.ts";
import { runE2e, type Way } from "./e2e.ts";
import { keep, kept, removeAll, removeGroup } from "./local.ts";
import { runVisibly } from "./run.ts";
import { maxwellConfig } from "./servers/maxwell.ts";
import { SERVERS, type ServerName } from "./servers/mod.ts";

const names = (syntax: string): Argument => new Argument(syntax, "servers").choices(Object.keys(SERVERS));

async function up(name: ServerName): Promise<string> {
  const config = name === "maxwell" ? maxwellConfig((await keep("mariadb")).url, await up("kafka")) : [];
  const { url } = await keep(name, { config });
  for (const setting of Object.entries(SERVERS[name].settings(url)))
    console.log(`export ${setting.join("=")}`);
  return url;
}

program.name("bun infra/stack/main.ts").description("Real servers for Freshet, on loopback");

program
  .command("up")
  .description("start servers as local processes, and print the settings that point Freshet at them")
  .addArgument(names("<names...>"))
  .action(async (wanted: ServerName[]) => {
    await Promise.all(wanted.map((name) => SERVERS[name].unavailable ?? installed(SERVERS[name].package)));
    for (const name of wanted) await up(name);
  });

program
  .command("down")
  .description("stop the named local servers, or all of this checkout's, and delete their data")
  .addArgument(names("[names...]"))
  .action(async (wanted: ServerName[]) => {
    await (wanted.length > 0 ? Promise.all(wanted.map((name) => kept(name)?.remove())) : removeAll());
  });

program
  .command("compose-up")
  .description("start Freshet and its servers in Docker")
  .addOption(new Option("--sink <name>", "where the tables go").choices(["clickhouse", "elasticsearch"]))
  .action(async ({ sink }: { sink?: string }) => {
    saveSecrets();
    await runVisibly(composeCommand("freshet", UP, sink));
    console.log(`Freshet is up. Its admin token and the servers' passwords are in ${SECRETS_FILE}`);
  });

program
  .command("compose-down")
  .description("stop the containers, and keep their data")
  .action(() => runVisibly(composeCommand("freshet", ["down"])));

program
  .command("e2e [files...]")
  .description("run end-to-end tests, on Compose if Docker answers and else on local processes")
  .addOption(new Option("--on <way>", "choose the way").choices(["compose", "local"]))
  .action((files: string[], { on }: { on?: Way }) => runE2e(files, on));

program.command("remove-group <group>", { hidden: true }).action(removeGroup);

await program.parseAsync().catch((error: Error) => program.error(error.message));
