import { afterAll, describe, expect, spyOn, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { entry, readToEnd } from "../../modules/ingestion/log/log.contract.ts";
import { RUNTIMES, runFreshet, startProcess } from "../support/process.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";
import { follow, openDatabase, SALE } from "./mysql/support.ts";
import { eventually, openKafkaLog } from "./support/kafka.ts";
import { isKafkaWrite, relayTo } from "./support/relay.ts";
import { freePort, freshNamespace, kafkaTool, privateService, service } from "./support/services.ts";

const PASSWORD = "correct-horse";
const folder = scratchFolder();
const [cert, key, both] = ["cert.pem", "key.pem", "both.pem"].map((name) => join(folder.path, name));
const subject = [
  "-subj",
  "/CN=test",
  "-addext",
  "subjectAltName=IP:127.0.0.1",
  "-addext",
  "basicConstraints=critical,CA:FALSE",
];
execFileSync(
  "openssl",
  ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, ...subject],
  { stdio: "pipe" },
);
writeFileSync(both, readFileSync(key, "utf8") + readFileSync(cert, "utf8"));

const addresses = {};
for (const name of ["SASL_SSL", "SSL", "RELAYED", "relay"]) addresses[name] = `127.0.0.1:${await freePort()}`;
const portOf = (name) => Number(addresses[name].split(":")[1]);
const login = (kind) => `org.apache.kafka.common.security.${kind}LoginModule required`;
const kafka = await privateService("kafka", {
  listeners: ["SASL_SSL", "SSL", "RELAYED"].map((name) => `${name}://${addresses[name]}`),
  config: [
    "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL,RELAYED:PLAINTEXT",
    "inter.broker.listener.name=RELAYED",
    ...["broker.session.timeout.ms=3000", "broker.heartbeat.interval.ms=500"],
    `advertised.listeners=SASL_SSL://${addresses.SASL_SSL},SSL://${addresses.SSL},RELAYED://${addresses.relay}`,
    ...[
      "ssl.keystore.type=PEM",
      `ssl.keystore.location=${both}`,
      "ssl.truststore.type=PEM",
      `ssl.truststore.location=${cert}`,
    ],
    "listener.name.ssl.ssl.client.auth=required",
    "sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512",
    `listener.name.sasl_ssl.plain.sasl.jaas.config=${login("plain.Plain")} user_shop="${PASSWORD}";`,
    `listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=${login("scram.Scram")};`,
  ],
});

let answersToLose = 0;
const relay = await relayTo(`tcp://${addresses.RELAYED}`, {
  ownPort: portOf("relay"),
  isWrite: isKafkaWrite,
});
relay.losesReply = () => answersToLose-- > 0;

afterAll(async () => {
  await kafka.stop();
  relay[Symbol.dispose]();
  folder[Symbol.dispose]();
});

const view = (mid) => ({ common: { mid }, page: { page_id: "home" }, ts: 1_700_000_000_000 });

function settingsFor(listener, more = {}) {
  const namespace = freshNamespace();
  return {
    FRESHET_DATA_DIR: join(folder.path, namespace),
    FRESHET_KAFKA_BROKERS: addresses[listener],
    FRESHET_NAMESPACE: namespace,
    FRESHET_LOG_LEVEL: "error",
    FRESHET_KAFKA_TOPICS: `applog=${namespace}_LOG`,
    ...more,
  };
}

describe("TLS and SASL", () => {
  const trusting = { FRESHET_KAFKA_CA_FILE: cert };
  const user = { ...trusting, FRESHET_KAFKA_USERNAME: "shop", FRESHET_KAFKA_PASSWORD: PASSWORD };
  const expectWorks = async (api) => {
    await api.send("applog", [view("a")]);
    expect(await api.rows("page_views", ["count"])).toEqual([[1]]);
  };

  test("a password over TLS, on Deno", async () => {
    await using api = await startProcess(settingsFor("SASL_SSL", user), { runtime: RUNTIMES.deno });
    await expectWorks(api);
  });

  test("SCRAM", async () => {
    await kafkaTool("org.apache.kafka.tools.ConfigCommand", [
      ...["--bootstrap-server", addresses.relay, "--alter", "--user", "shop"],
      ...["--add-config", `SCRAM-SHA-512=[password=${PASSWORD}]`],
    ]);
    await using api = await openWarehouse(
      settingsFor("SASL_SSL", { ...user, FRESHET_KAFKA_SASL: "SCRAM-SHA-512" }),
    );
    await expectWorks(api);
  });

  test("a client certificate", async () => {
    await using api = await openWarehouse(
      settingsFor("SSL", { ...trusting, FRESHET_KAFKA_CERT_FILE: cert, FRESHET_KAFKA_KEY_FILE: key }),
    );
    await expectWorks(api);
  });

  test.each([
    [
      "a wrong password",
      "SASL_SSL",
      { ...user, FRESHET_KAFKA_PASSWORD: `${PASSWORD}!` },
      "FRESHET_KAFKA_PASSWORD",
    ],
    [
      "an unknown authority",
      "SASL_SSL",
      { ...user, FRESHET_KAFKA_CA_FILE: "", FRESHET_KAFKA_TLS: "true" },
      "FRESHET_KAFKA_CA_FILE",
    ],
    ["no TLS", "SASL_SSL", { ...user, FRESHET_KAFKA_CA_FILE: "" }, "FRESHET_KAFKA_TLS"],
    ["no user", "SASL_SSL", trusting, "FRESHET_KAFKA_USERNAME"],
  ])("%s is explained, without the password", async (_, listener, more, setting) => {
    const { message } = await openWarehouse(settingsFor(listener, more)).catch((error) => error);
    expect(message).toMatch(new RegExp(`^Cannot use Kafka at ${addresses[listener]} .*${setting}`));
    expect(message).not.toContain(PASSWORD);
  });
});

test("a write whose answer is lost is stored once", async () => {
  await using log = await openKafkaLog(addresses.relay, freshNamespace());
  await log.append(entry(1));
  answersToLose = 2;
  await log.append(entry(2, 3));
  expect(answersToLose).toBeLessThan(0);
  answersToLose = Infinity;
  await expect(log.append(entry(4))).rejects.toThrow("is down");
  answersToLose = 0;
  await eventually(() => log.append(entry(5)));
  expect((await readToEnd(log)).flatMap(({ records }) => records).join()).toBe("1,2,3,4,5");
});

test("an idle log sets no short timers", async () => {
  await using log = await openKafkaLog(addresses.relay, freshNamespace());
  await log.append(entry(1));
  await readToEnd(log);
  const timers = spyOn(globalThis, "setTimeout");
  await Bun.sleep(1500);
  const delays = timers.mock.calls.map(([, delayMs]) => delayMs);
  timers.mockRestore();
  expect([delays.length > 0, delays.filter((delayMs) => delayMs < 500), log.notices]).toEqual([true, [], []]);
});

test("Kafka down at a start is named; down later, input gets 429 and the status says so, until it is back", async () => {
  const settings = settingsFor("relay", { FRESHET_KAFKA_PUBLISH: "dwd_traffic_page_view" });
  await using api = await startProcess(settings);
  await using stopped = await startProcess(settingsFor("relay"));
  await api.send("applog", [view("a")]);
  await kafka.kill();

  const refused = await api.post("/v1/ingest/applog", JSON.stringify(view("b")));
  expect([refused.status, refused.headers.get("Retry-After")]).toEqual([429, "1"]);
  expect((await refused.json()).error.message).toContain("FRESHET_KAFKA_BROKERS");
  expect((await api.get("/v1/status")).servers).toMatchObject([{ server: "Kafka", state: "down" }]);
  expect(await api.rows("page_views", ["count"])).toEqual([[1]]);
  expect((await stopped.stop()).code).toBe(0);
  const { code, stderr } = await runFreshet(["serve"], settingsFor("SSL")).exited;
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/^Cannot use Kafka at \S+ \(FRESHET_KAFKA_BROKERS\): .*ECONNREFUSED/),
  ]);

  await kafka.start();
  await eventually(async () => (await api.send("applog", [view("b")])).accepted === 1);
  await using other = await openKafkaLog(addresses.relay, freshNamespace(), {
    topics: [["app", `${settings.FRESHET_NAMESPACE}_LOG`]],
  });
  await other.append(entry(view("c")));
  await eventually(async () => (await api.rows("page_views", ["count"]))[0][0] === 3);
  expect((await api.get("/v1/status")).servers).toMatchObject([{ state: "up" }]);
  await expect(openWarehouse({ ...settings, FRESHET_DATA_DIR: join(folder.path, "second") })).rejects.toThrow(
    "Another Freshet",
  );
});

test("while Kafka is down the collector does not use up MySQL's connections, and afterwards it misses no row", async () => {
  await using database = await openDatabase((await service("mariadb")).url, SALE);
  const settings = settingsFor("relay");
  await using freshet = await follow(database.url, { ...settings, FRESHET_KAFKA_TOPICS: "" });
  const readers = async () =>
    (await database.sql("SHOW PROCESSLIST")).filter(({ Command }) => Command === "Binlog Dump").length;
  await freshet.sales();
  const before = await readers();
  relay.cut();
  try {
    await database.sql("INSERT INTO sale VALUES (1, 1, 'a', NOW())");
    while (!(await freshet.status()).error?.includes("Kafka")) await Bun.sleep(20);
    await Bun.sleep(2000);
    expect((await readers()) - before).toBeLessThan(8);
  } finally {
    relay.mend();
  }
  while ((await freshet.sales().catch(() => [])).length === 0) await Bun.sleep(200);
  expect(await freshet.sales()).toEqual(["1 100 a"]);
});
