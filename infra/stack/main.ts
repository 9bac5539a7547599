import { Argument, program } from "commander";
import { installed } from "./cache.ts";
import { keep, kept, removeAll, removeGroup } from "./local.ts";
import { maxwellConfig } from "./servers/maxwell.ts";
import { SERVERS, type ServerName } from "./servers/mod.ts";

const names = (syntax: string): Argument => new Argument(syntax, "servers").choices(Object.keys(SERVERS));

async function up(name: ServerName): Promise<string> {
  const config = name === "maxwell" ? maxwellConfig(await up("mariadb"), await up("kafka")) : [];
  return (await keep(name, { config })).url;
}

program.name("bun infra/stack/main.ts").description("Real servers as local processes, on loopback");

program
  .command("up")
  .description("start servers, and print the settings that point Freshet at them")
  .addArgument(names("<names...>"))
  .action(async (wanted: ServerName[]) => {
    await Promise.all(wanted.map((name) => SERVERS[name].unavailable ?? installed(SERVERS[name].package)));
    for (const name of wanted) {
      const settings = SERVERS[name].settings(await up(name));
      for (const [setting, value] of Object.entries(settings)) console.log(`export ${setting}=${value}`);
    }
  });

program
  .command("down")
  .description("stop the named servers, or all of this checkout's, and delete their data")
  .addArgument(names("[names...]"))
  .action(async (wanted: ServerName[]) => {
    await (wanted.length > 0 ? Promise.all(wanted.map((name) => kept(name)?.remove())) : removeAll());
  });

program.command("remove-group <group>", { hidden: true }).action(removeGroup);

await program.parseAsync().catch((error: Error) => program.error(error.message));
