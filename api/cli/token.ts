import type { Command } from "commander";
import type { ShownToken } from "../http/access/token-routes.ts";
import { SCOPES } from "../http/endpoint.ts";
import type { Settings } from "../settings/settings.ts";
import { list } from "../settings/values.ts";
import { Client } from "./client.ts";
import { asTable } from "./query.ts";
import { print } from "./terminal.ts";

interface Reply<Data> {
  readonly data: Data;
  readonly meta: { readonly warnings?: readonly string[] };
}

export function addToken(program: Command, settings: () => Settings): void {
  const ask = <Data>(method: string, path: string, body?: object): Promise<Data> =>
    Client.use(settings(), async (client) => {
      const response = await client.call(`/v1/tokens${path}`, JSON.stringify(body), method);
      const { data, meta } = (await response.json()) as Reply<Data>;
      for (const warning of meta.warnings ?? []) console.error(warning);
      return data;
    });
  const token = program.command("token").description("make, list and revoke the tokens that let callers in");

  token
    .command("create")
    .description("print a new token, which is shown only this once")
    .argument("<name>", "who or what will use it")
    .requiredOption("--scope <scopes...>", `any of ${SCOPES.join(", ")}`)
    .action(async (name: string, { scope }: { scope: string[] }) => {
      const made = await ask<{ token: string }>("POST", "", { name, scopes: list.parse(scope.join()) });
      await print(made.token);
    });
  token
    .command("list")
    .description("show each token's name and scopes")
    .action(async () => {
      await print(asTable({ data: await ask<ShownToken[]>("GET", ""), meta: { warnings: [] } }));
    });
  token
    .command("revoke")
    .description("refuse a token from now on")
    .argument("<name>")
    .action(async (name: string) => {
      await ask("DELETE", `/${encodeURIComponent(name)}`);
      await print(`Revoked ${name}`);
    });
  token
    .command("reset")
    .description("forget all tokens, so that this machine's programs need none again")
    .action(async () => {
      const { required } = await ask<{ required: boolean }>("POST", "/reset");
      const left = required
        ? "FRESHET_ADMIN_TOKEN still holds"
        : "Only this machine is let in, with no token";
      await print(`All tokens are forgotten. ${left}`);
    });
}
