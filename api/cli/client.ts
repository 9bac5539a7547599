import { setTimeout } from "node:timers/promises";
import { SetupError } from "../errors.ts";
import type { Settings } from "../settings/settings.ts";
import { DataFolder, FolderInUse } from "../wiring/data-folder.ts";
import { type Freshet, openFreshet } from "../wiring/open.ts";

type Send = (path: string, init: RequestInit) => Response | Promise<Response>;

/** Calls the API as any other program would, over HTTP or in this process. */
export class Client {
  private constructor(
    private readonly send: Send,
    private readonly token: string,
    readonly close: () => Promise<void>,
  ) {}

  static of({ app, localToken, close }: Freshet): Client {
    return new Client((path, init) => app.request(path, init), localToken, close);
  }

  /** Reaches the server that has the data folder, or with none running opens the folder here. */
  static async connect(settings: Settings): Promise<Client> {
    try {
      return Client.of(await openFreshet(settings));
    } catch (error) {
      const owner = error instanceof FolderInUse && (await DataFolder.owner(settings.dataDir));
      if (!owner) throw error;
      return new Client(
        (path, init) =>
          fetch(owner.url + path, init).catch(({ message }: Error) => {
            throw new SetupError(
              `Lost the server at ${owner.url} (${message}). The command is safe to repeat`,
            );
          }),
        owner.token,
        async () => {},
      );
    }
  }

  /** Connects for one job. If the warehouse fails meanwhile, closing throws that cause in place of the job's error. */
  static async use<T>(settings: Settings, job: (client: Client) => Promise<T>): Promise<T> {
    const client = await Client.connect(settings);
    return job(client).finally(client.close);
  }

  async json<Reply>(path: string, body?: string | Uint8Array): Promise<Reply> {
    return (await (await this.call(path, body)).json()) as Reply;
  }

  /** Posts the body if there is one. Waits out overload and recovery, and throws any other error's message. */
  async call(
    path: string,
    body?: string | Uint8Array,
    method = body === undefined ? "GET" : "POST",
  ): Promise<Response> {
    const init = {
      method,
      body,
      headers: { Authorization: `Bearer ${this.token}` },
    };
    for (;;) {
      const response = await this.send(path, init);
      if (response.ok) return response;
      const { error } = (await response.json()) as { error: { code: string; message: string } };
      if (error.code !== "overloaded" && error.code !== "not_ready") throw new SetupError(error.message);
      await setTimeout(1000 * Number(response.headers.get("Retry-After")));
    }
  }
}
