import { expect } from "bun:test";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { freshNamespace } from "../../e2e/support/services.ts";
import { settle } from "../../exactness/delivery.ts";
import { END_OF_CHUNKS, pageView, replyTo, slowRequest } from "./calls.ts";
import { ENDLESS_SQL } from "./runaways.ts";
import { survive } from "./trial.ts";

const PROMISED_MS = 10_000;

/** Sends SIGTERM once a round is under way. `meanwhile` runs while the process drains. */
async function stopUnderLoad(trial, meanwhile = () => {}) {
  const { senders, server } = trial;
  // One that waits would not be answered while a server is away.
  senders.waiting.push({ ...senders.acknowledged.at(-1), waits: false });
  trial.queueRound();
  const { promise: isUnderWay, resolve } = Promise.withResolvers();
  const sending = senders.sendTo(server, resolve).catch((error) => expect(error.message).toContain("503"));
  await isUnderWay;
  const ending = Promise.race([server.stop("SIGTERM"), Bun.sleep(PROMISED_MS)]);
  await meanwhile();
  expect(await ending).toMatchObject({ code: 0 });
  await sending;
}

/** A request that is half sent at the signal is still answered, and a stream of events is ended. */
export async function stopWhileBusy(trial) {
  const { server, shop, random } = trial;
  using viewer = slowRequest(server.url, "POST", "/v1/live", 24);
  await viewer.write('{"paths":["/v1/status"]}');
  await viewer.readUntil(/lag_records/);
  const record = pageView(random);
  const body = JSON.stringify(record);
  using sender = slowRequest(server.url, "POST", "/v1/ingest/applog", body.length);
  await sender.write(body[0]);
  await settle(server);

  const streamEnd = viewer.readUntil(END_OF_CHUNKS);
  await stopUnderLoad(trial, async () => {
    expect(await streamEnd).toMatch(END_OF_CHUNKS);
    await sender.write(body.slice(1));
    expect(await sender.readUntil(/"errors"/)).toContain('"accepted":1');
  });
  shop.records.push(record);
  await trial.start();
}

export async function stopWithEndlessRequests(trial) {
  const { url } = trial.server;
  using silent = slowRequest(url, "POST", "/v1/ingest/cdc", 100);
  await silent.write("{");
  replyTo(url, "/v1/sql", JSON.stringify({ sql: ENDLESS_SQL })).catch(() => {});
  await stopUnderLoad(trial);
  await trial.start();
}

/** Passes connections on to a server, until it is told to act as one that is down or hangs. For `using`. */
async function relayTo(target) {
  const url = new URL(target);
  const [port, sockets] = [Number(url.port), new Set()];
  const relay = { mode: "up" };
  const server = createServer((near) => {
    if (relay.mode === "down") return near.destroy();
    const far = connect(port, url.hostname);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.on("error", () => {}).on("close", () => to.destroy()));
      from.on("data", (bytes) => relay.mode === "up" && to.write(bytes));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  url.port = server.address().port;
  const become = (mode) => {
    relay.mode = mode;
    if (mode !== "hung") for (const socket of sockets) socket.destroy();
  };
  return { url: url.href.replace(/\/$/, ""), become, [Symbol.dispose]: () => server.close() };
}

/** `settingsFor` points Freshet at the server. `mode` is "down" or "hung". */
export async function stopWithServerAway(seed, serverUrl, settingsFor, mode) {
  using relay = await relayTo(serverUrl);
  const stop = async (trial) => {
    relay.become(mode);
    await stopUnderLoad(trial);
    relay.become("up");
    await trial.start();
  };
  await survive(seed, [stop], {
    settings: { ...settingsFor(relay.url), FRESHET_NAMESPACE: freshNamespace() },
  });
}
