import { setTimeout } from "node:timers/promises";
import type { Model } from "../modules/model/mod.ts";
import { SetupError } from "./errors.ts";
import { type Listener, listen } from "./host.ts";
import { isLoopback, type Settings } from "./settings/settings.ts";
import { type Freshet, openFreshet } from "./wiring/open.ts";

/** How long requests under way get to finish at shutdown. */
const DRAIN_MS = 5000;

export interface Server extends Freshet {
  readonly url: string;
  readonly port: number;
}

export async function startServer(settings: Settings, model?: Model): Promise<Server> {
  const { host, port } = settings;
  if (!isLoopback(host) && settings.adminToken === undefined) {
    throw new SetupError(
      `FRESHET_HOST is ${host}, which others can reach: set FRESHET_ADMIN_TOKEN, or listen on 127.0.0.1`,
    );
  }
  const freshet = await openFreshet(settings, model);
  let listener: Listener;
  try {
    listener = listen(host, port, freshet.app.fetch);
  } catch (error) {
    await freshet.close();
    throw new SetupError(
      `Cannot listen on ${host}:${port}: ${(error as Error).message} Set FRESHET_PORT to use another port`,
    );
  }
  const reachable = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  const url = `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${listener.port}`;
  const close = async (): Promise<void> => {
    for (const extension of freshet.extensions) extension.drain?.();
    await Promise.race([listener.stop(), setTimeout(DRAIN_MS, null, { ref: false })]);
    await freshet.close();
  };
  try {
    await freshet.folder.announce({ url, token: freshet.localToken });
    for (const extension of freshet.extensions) await extension.start?.();
  } catch (error) {
    await close();
    throw error;
  }
  return { ...freshet, url, port: listener.port, close };
}
