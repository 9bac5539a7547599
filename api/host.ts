// The only file that knows which runtime it is on.

export interface Listener {
  readonly port: number;
  /** Stops accepting, and resolves when the requests under way are answered. */
  stop(): Promise<void>;
}

type Handler = (request: Request) => Response | Promise<Response>;

declare const Deno: {
  serve(
    options: { hostname: string; port: number; onListen: () => void },
    handler: Handler,
  ): { addr: { port: number }; shutdown(): Promise<void> };
};

export function listen(hostname: string, port: number, fetch: Handler): Listener {
  if (typeof Bun === "undefined") return listenOnDeno(hostname, port, fetch);
  // The routes limit bodies themselves, with a better message. Bun's idle time also runs while a reply is awaited.
  const server = Bun.serve({
    hostname,
    port,
    fetch,
    maxRequestBodySize: Number.MAX_SAFE_INTEGER,
    idleTimeout: 255,
    development: false,
    reusePort: false,
  });
  return { port: server.port ?? port, stop: () => server.stop() };
}

/** Deno's shutdown cuts off the bodies that are still coming, so it waits for the requests under way. */
function listenOnDeno(hostname: string, port: number, fetch: Handler): Listener {
  const underWay = new Set<Promise<Response>>();
  const server = Deno.serve({ hostname, port, onListen: () => {} }, (request) => {
    const reply = Promise.resolve(fetch(request));
    underWay.add(reply);
    return reply.finally(() => underWay.delete(reply));
  });
  return { port: server.addr.port, stop: () => Promise.allSettled(underWay).then(() => server.shutdown()) };
}

/**
 * Makes each of these names import this file, from anywhere. Where no such package is installed, Bun would otherwise
 * fetch whichever has the name. Deno has them in deno.json.
 */
export function resolveAs(files: ReadonlyMap<string, string>): void {
  if (typeof Bun === "undefined") return;
  Bun.plugin({
    name: "freshet",
    setup(build) {
      for (const [name, path] of files)
        build.onResolve({ filter: new RegExp(`^${RegExp.escape(name)}$`) }, () => ({ path }));
    },
  });
}
