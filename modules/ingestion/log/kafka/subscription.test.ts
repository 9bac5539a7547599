import { expect, test } from "bun:test";
import { readSettings } from "../../../../api/settings/settings.ts";
import { Subscription } from "./subscription.ts";

const kafkaOf = (more) => readSettings({ FRESHET_KAFKA_BROKERS: "127.0.0.1", ...more }).kafka;

function subscribe(topics, sources = ["applog", "cdc"]) {
  return new Subscription({
    ...kafkaOf({ FRESHET_KAFKA_TOPICS: topics }),
    namespace: "ns",
    sources,
    tables: ["trips"],
  });
}

test("a source is written to the first topic named for it, or else to a usual one", () => {
  const written = (...args) => Object.fromEntries(subscribe(...args).written);
  expect(written("")).toEqual({ applog: "ODS_BASE_LOG", cdc: "ODS_BASE_DB" });
  expect(written("cdc=shop.*, applog=a, applog=b")).toEqual({ applog: "a", cdc: "ODS_BASE_DB" });
  expect(written("", ["rides"])).toEqual({ rides: "ns.ods.rides" });
});

test.each([
  ["shop.gmall.*", "shop.gmall.order_info", true],
  ["shop.gmall.*", "old.shop.gmall.order_info", false],
  ["shop\\.gmall\\..+", "shop.gmall2.order_info", false],
  ["maxwell_*", "maxwell_gmall", true],
  ["*-db", "shop-db", true],
  ["db\\d*", "db_x", false],
  ["a|b", "ab", false],
])("the pattern %s and the topic %s: %p", (pattern, topic, matches) => {
  expect(subscribe(`cdc=${pattern}`).sourceOf(topic)).toBe(matches ? "cdc" : undefined);
});

test("no pattern takes a named topic, Kafka's own, or one that any Freshet keeps or publishes", () => {
  const everything = subscribe("cdc=.*");
  const own = [
    "__consumer_offsets",
    "ns._notes",
    "ns._batches",
    "ns.trips",
    "other._aside",
    "other.dwd_trade_order",
  ];
  expect(own.filter((topic) => everything.sourceOf(topic) !== undefined)).toEqual([]);
  expect(["ODS_BASE_LOG", "shop.gmall.dim_user"].map((topic) => everything.sourceOf(topic))).toEqual([
    "applog",
    "cdc",
  ]);
});

test.each([
  ["logs=a", "names the source logs, but the model has applog and cdc"],
  ["applog=a,cdc=a", "gives a to both applog and cdc"],
  ["cdc=ns._notes", "is Freshet's own"],
  ["ODS_BASE_DB", "must list source=topic"],
  ["cdc=shop.(", "neither a topic's name nor a regular expression"],
])("FRESHET_KAFKA_TOPICS=%s is refused", (topics, reason) => {
  expect(() => subscribe(topics)).toThrow(new RegExp(`^FRESHET_KAFKA_TOPICS .*${reason}`));
});

test("a broker's port is 9092 unless given, and a mistake never shows a password", () => {
  expect(kafkaOf({ FRESHET_KAFKA_BROKERS: "a, [::1]:9093" }).brokers).toEqual(["a:9092", "[::1]:9093"]);
  expect(() => kafkaOf({ FRESHET_KAFKA_BROKERS: "kafka://shop:secret@a:9092" })).toThrow(
    /^FRESHET_KAFKA_BROKERS must be host:port(?!.*secret)/,
  );
  expect(() => kafkaOf({ FRESHET_KAFKA_PASSWORD: "secret" })).toThrow(
    /^FRESHET_KAFKA_PASSWORD is set, so FRESHET_KAFKA_USERNAME must be too$/,
  );
});
