import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Passes bytes between one client and a test's server, for `using`, so that only that client has an outage. */
export async function relayTo(url) {
  const { hostname, port } = new URL(url);
  const sockets = new Set();
  let state = "up";
  /** From the first bytes that match, nothing more gets through, and no side learns why. */
  let silencer = null;
  const relay = createServer((client) => {
    if (state === "down") return client.destroy();
    const server = connect(Number(port), hostname);
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      sockets.add(from.setNoDelay());
      from.on("data", (bytes) => {
        if (from === client && silencer?.test(bytes.toString("latin1"))) state = "silent";
        if (state === "up") to.write(bytes);
      });
      from.on("error", () => {}).on("close", () => state === "silent" || to.destroy());
    }
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const become = (next) => {
    [state, silencer] = [next, null];
    for (const socket of sockets) socket.destroy();
    sockets.clear();
  };
  return {
    url: Object.assign(new URL(url), { host: `127.0.0.1:${relay.address().port}` }).href,
    cut: () => become("down"),
    mend: () => become("up"),
    silenceAt: (pattern) => (silencer = pattern),
    isSilent: () => state === "silent",
    [Symbol.dispose]() {
      become("down");
      relay.close();
    },
  };
}
