import { expect, test } from "bun:test";
import { Zone } from "../calendar/mod.ts";
import { commerce } from "../commerce/mod.ts";
import { DatabaseRoutes, Decoder } from "./mod.ts";

const NOW_MS = 1_700_000_000_000;
const decoder = () => new Decoder(commerce, new Zone("UTC"), new DatabaseRoutes([], {}));
const arrival = (source) => ({ source, receivedMs: NOW_MS, snapshot: null });
const raw = (...records) => records.map((record, at) => ({ line: at + 1, text: JSON.stringify(record) }));
const view = (mid) => ({ common: { mid }, page: { page_id: "home" }, ts: NOW_MS });
const change = (table, data) => ({ database: "shop", table, type: "insert", ts: 1_700_000_000, data });

test("a log record is keyed by its device, and a rejected one takes no key", () => {
  const entry = decoder().admit(arrival("applog"), raw(view("a"), {}, view(7)), true);
  expect([entry.keys, entry.rejections.length]).toEqual([["a", "7"], 1]);
});

test("a change is keyed by its row, or by its table if the model does not know that", () => {
  const records = raw(change("user_info", { id: 5 }), { type: "heartbeat" }, change("other", { id: 5 }));
  expect(decoder().admit(arrival("cdc"), records, true).keys).toEqual(["user_info:5", null, "other"]);
  const snapshot = { ...arrival("cdc"), snapshot: { table: "user_info", asOfMs: 1 } };
  expect(decoder().admit(snapshot, raw({ id: 5 }), true).keys).toEqual(["user_info:5"]);
});

test("a log without partitions gets no keys", () => {
  expect(decoder().admit(arrival("applog"), raw(view("a")))).not.toHaveProperty("keys");
});

test("of a broker's messages, tombstones are counted, and bad ones name their offset and hide their secrets", () => {
  const messages = [
    { text: JSON.stringify(change("user_info", { id: 5 }), null, 2) },
    { text: "" },
    { text: '{"data":{"email":"a@b.c","id":' },
    { text: '{"data":{"email":"a@b.c\ufffd"}}', problem: "it is not UTF-8" },
  ].map((message, at) => ({ ...message, line: 40 + at, receivedMs: NOW_MS }));
  const entry = { ...arrival("cdc"), origin: "shop/2", records: [], rejections: [], messages };
  const { tallies, rejections } = decoder().decode(entry);
  expect([tallies.received.get("cdc/user_info"), tallies.skipped.get("tombstone")]).toEqual([
    { count: 1 },
    { count: 1 },
  ]);
  expect(rejections.map(({ origin }) => origin)).toEqual(["shop/2@42", "shop/2@43"]);
  expect(rejections[1].reason).toBe("Cannot read the record: it is not UTF-8 (offset 43)");
  expect(JSON.stringify(rejections)).not.toContain("a@b.c");
});
