import { isKafkaWrite, relayTo } from "../../e2e/support/relay.ts";
import { freePort, privateService } from "../../e2e/support/services.ts";
import { openBulkGate } from "./bulk-gate.ts";

const saying = (pattern) => (bytes) => pattern.test(bytes.latin1Slice(0, Math.min(bytes.length, 4000)));
const isHttpOk = saying(/^HTTP\/1.1 200/);

/** How a write, and the answer that it has succeeded, look on the wire. */
const WIRES = {
  kafka: { isWrite: isKafkaWrite, isSuccess: () => true },
  redis: { isWrite: saying(/^\*\d+\r\n\$4\r\nEVAL/i), isSuccess: saying(/^[^-]/) },
  clickhouse: { isWrite: saying(/^POST \S*query=INSERT/), isSuccess: isHttpOk },
  elasticsearch: { isWrite: saying(/^POST \S*\/_bulk/), isSuccess: isHttpOk },
  mysql: { isWrite: saying(/^.{5,7}(COMMIT|INSERT|REPLACE|UPDATE)/is), isSuccess: (bytes) => bytes[4] === 0 },
};

/** Clients go to the address that a broker gives them, so it has a listener that gives the relay's. */
async function startKafka(relayPort) {
  const [port, own] = [await freePort(), await freePort()];
  const kafka = await privateService("kafka", {
    listeners: [`RELAYED://127.0.0.1:${port}`, `DIRECT://127.0.0.1:${own}`],
    config: [
      "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,RELAYED:PLAINTEXT,DIRECT:PLAINTEXT",
      "inter.broker.listener.name=DIRECT",
      `advertised.listeners=RELAYED://127.0.0.1:${relayPort},DIRECT://127.0.0.1:${own}`,
      // A broker that was killed is taken back only once its session has ended.
      ...["broker.session.timeout.ms=3000", "broker.heartbeat.interval.ms=500"],
    ],
  });
  return { ...kafka, url: `127.0.0.1:${own}`, listener: `tcp://127.0.0.1:${port}` };
}

/**
 * The four servers of a group, by name, for `await using`. Freshet reaches each at `relayedUrl`, where replies can be lost.
 * `flavor` is mysql or mariadb.
 */
export async function startServers(sink, flavor) {
  await using started = new AsyncDisposableStack();

  async function start(name) {
    const relayPort = await freePort();
    const server = await (name === "kafka"
      ? startKafka(relayPort)
      : privateService(name === "mysql" ? flavor : name));
    started.defer(server.stop);
    const gate = name === "elasticsearch" ? started.use(openBulkGate(server.url)) : undefined;
    const { isWrite, isSuccess } = WIRES[name];
    const relay = started.use(
      await relayTo(gate?.url ?? server.listener ?? server.url, { ownPort: relayPort, isWrite }),
    );
    return [name, { ...server, gate, relay, isSuccess, relayedUrl: server.url.replace(/\d+$/, relayPort) }];
  }

  const servers = Object.fromEntries(await Promise.all(["kafka", "redis", sink, "mysql"].map(start)));
  const running = started.move();
  return { ...servers, [Symbol.asyncDispose]: () => running.disposeAsync() };
}
