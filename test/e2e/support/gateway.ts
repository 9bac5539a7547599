/**
 * Stands before a real server, on loopback, and can lose a reply once its work is done. `pass` takes the text of each
 * request, and a function that sends it on, with another body if it is given one.
 */
export function gateway(url, { path = "", credentials } = {}) {
  const gate = { pass: (_request, send) => send() };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      if (credentials && request.headers.get("authorization") !== `Basic ${btoa(credentials)}`)
        return new Response("Unauthorized", { status: 401 });
      const { pathname, search } = new URL(request.url);
      const headers = [...request.headers].filter(
        ([name]) => !/^(authorization|content-length|transfer-encoding)$/.test(name),
      );
      const bytes = Buffer.from(await request.arrayBuffer());
      const send = async (body = bytes.length > 0 ? bytes : undefined) => {
        const { method } = request;
        const reply = await fetch(url + pathname.slice(path.length) + search, { method, headers, body });
        const kept = [...reply.headers].filter(([name]) => /^(x-|content-type$)/.test(name));
        return new Response(await reply.bytes(), { status: reply.status, headers: kept });
      };
      return gate.pass(`${pathname}${search}\n${bytes}`, send);
    },
  });
  return Object.assign(gate, {
    url: `http://127.0.0.1:${server.port}${path}`,
    as: (user) => gate.url.replace("//", `//${user}@`),
    /** From now on, loses the reply to two of three requests that are new. Gives those that it has seen. */
    loseReplies() {
      const seen = new Set();
      gate.pass = async (text, send) => {
        const request = text.replace(/query_id=[\w-]+/, "");
        const reply = await send();
        const isLost = !seen.has(request) && seen.add(request).size % 3 !== 0;
        return isLost ? new Response("Bad gateway", { status: 502 }) : reply;
      };
      return seen;
    },
    mend() {
      gate.pass = (_request, send) => send();
    },
    [Symbol.dispose]: () => server.stop(true),
  });
}
