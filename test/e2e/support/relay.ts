import { once } from "node:events";
import { connect, createServer } from "node:net";

const PRODUCE = 0;

export const isKafkaWrite = (bytes) =>
  bytes.length > 8 && bytes.readInt32BE(0) === bytes.length - 4 && bytes.readInt16BE(4) === PRODUCE;

/**
 * Passes bytes between clients and a test's server, for `using`, so that only those clients have an outage.
 * When the server answers a request that `isWrite`, and `losesReply` says so of that answer, it hangs up instead.
 */
export async function relayTo(url, { ownPort = 0, isWrite = () => false } = {}) {
  const { hostname, port } = new URL(url);
  const sockets = new Set();
  let state = "up";
  /** From the first bytes that match, nothing more gets through, and no side learns why. */
  let silencer = null;
  const relay = createServer((client) => {
    if (state === "down") return client.destroy();
    const server = connect(Number(port), hostname);
    let isWriting = false;
    client.on("data", (bytes) => {
      if (silencer?.test(bytes.toString("latin1"))) state = "silent";
      isWriting ||= isWrite(bytes);
      if (state === "up") server.write(bytes);
    });
    server.on("data", (bytes) => {
      if (isWriting && controls.losesReply(bytes)) client.destroy();
      else if (state === "up") client.write(bytes);
      isWriting = false;
    });
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      sockets.add(from.setNoDelay());
      from.on("error", () => {});
      from.on("close", () => {
        sockets.delete(from);
        if (state !== "silent") to.end();
      });
    }
  });
  await once(relay.listen(ownPort, "127.0.0.1"), "listening");
  const become = (next) => {
    [state, silencer] = [next, null];
    for (const socket of sockets) socket.destroy();
    sockets.clear();
  };
  const controls = {
    losesReply: () => false,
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
  return controls;
}
