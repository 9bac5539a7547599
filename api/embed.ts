// The package's main export: Freshet inside a program of the user's own.
import type { Model } from "../modules/model/mod.ts";
import { SetupError } from "./errors.ts";
import { startServer } from "./server.ts";
import { readSettings } from "./settings/settings.ts";

export interface EmbedOptions {
  /** The path under which the program passes requests on, such as `/warehouse`. */
  readonly prefix: string;
  /** In place of FRESHET_MODEL. */
  readonly model?: Model;
  /** `FRESHET_*` variables, over those of the environment. */
  readonly settings?: Readonly<Record<string, string | undefined>>;
}

export interface Embedded {
  /** Answers a request under the prefix, which needs a token as any other would. */
  fetch(request: Request): Promise<Response>;
  /** For the program's own calls, with every right: `request("/v1/query", { method: "POST", body })`. */
  request(path: string, init?: RequestInit): Promise<Response>;
  /** Saves the state and frees the data folder. */
  close(): Promise<void>;
}

export async function embedFreshet({ prefix, model, settings: given }: EmbedOptions): Promise<Embedded> {
  if (!/^(\/[\w.~-]+)+$/.test(prefix))
    throw new SetupError(`The prefix must be a path such as /warehouse, got "${prefix}"`);
  // It listens too, on a spare loopback port, so that the freshet command can reach it.
  const settings = readSettings({ ...process.env, ...given, FRESHET_HOST: "127.0.0.1", FRESHET_PORT: "0" });
  if (settings.adminToken === undefined)
    throw new SetupError(
      "Set FRESHET_ADMIN_TOKEN: inside another program, Freshet cannot tell who can reach it",
    );
  const { app, localToken, close } = await startServer(settings, model);
  return {
    async fetch(request) {
      const url = new URL(request.url);
      // The dashboard's addresses are relative.
      if (url.pathname === prefix)
        return new Response(null, { status: 308, headers: { Location: `${prefix}/${url.search}` } });
      if (!url.pathname.startsWith(`${prefix}/`))
        throw new SetupError(`Freshet's prefix is ${prefix}, but it was given a request for ${url.pathname}`);
      url.pathname = url.pathname.slice(prefix.length);
      return app.fetch(new Request(url.href, request));
    },
    async request(path, init) {
      const headers = new Headers(init?.headers);
      headers.set("Authorization", `Bearer ${localToken}`);
      return app.request(path, { ...init, headers });
    },
    close,
  };
}
