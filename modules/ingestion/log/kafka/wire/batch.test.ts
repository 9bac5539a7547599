import { expect, test } from "bun:test";
import { crc32c } from "@node-rs/crc32";
import { compressSync } from "snappy";
import { inflate } from "./codecs.ts";
import { AT } from "./layout.ts";
import { batchesIn, messagesIn } from "./read-batch.ts";
import { writeBatch } from "./write-batch.ts";

const SNAPPY = 2;
const batchOf = (...values) =>
  writeBatch(
    values.map((value, at) => ({ key: null, value, header: null, timeMs: at % 2 ? 5 : 1_700_000_000_000 })),
    { producerId: 1n, producerEpoch: 0, next: 0 },
  );
const read = (bytes) => batchesIn(bytes, [], "topic/0").flatMap((batch) => messagesIn(batch, "topic/0"));

test("times may go backwards within a batch", () => {
  expect(read(batchOf("a", "b")).map(({ receivedMs }) => receivedMs)).toEqual([1_700_000_000_000, 5]);
});

test.each([-1, 1.7e15, 1.7e18])("the time %d, which is none or in the wrong unit, is read as 0", (timeMs) => {
  const message = { key: null, value: "a", header: null, timeMs };
  const bytes = writeBatch([message], { producerId: 1n, producerEpoch: 0, next: 0 });
  expect(read(bytes)).toMatchObject([{ text: "a", receivedMs: 0 }]);
});

test("a batch that a fetch cut short is left for the next", () => {
  const [whole, next] = [batchOf("a"), batchOf("b")];
  for (let length = 0; length < next.length; length++)
    expect(read(Buffer.concat([whole, next.subarray(0, length)]))).toMatchObject([{ text: "a" }]);
});

test("a damaged batch is never read", () => {
  const bytes = batchOf("100");
  bytes.write("9", bytes.lastIndexOf("100"));
  expect(() => read(bytes)).toThrow("offset 0 of topic/0: its checksum is wrong");
});

test("a batch that cannot be inflated is one bad message", () => {
  const bytes = batchOf("a", "b");
  bytes.writeInt16BE(7, AT.attributes);
  bytes.writeUInt32BE(crc32c(bytes.subarray(AT.attributes)), AT.checksum);
  expect(read(bytes)).toMatchObject([
    { line: 0, problem: expect.stringContaining("offsets 0 to 1 of topic/0") },
  ]);
});

test("a batch that holds fewer records than it says is a bad message, and no silent loss", () => {
  const bytes = batchOf("a", "b");
  bytes.writeInt32BE(3, AT.count);
  bytes.writeUInt32BE(crc32c(bytes.subarray(AT.attributes)), AT.checksum);
  expect(read(bytes)).toMatchObject([{ line: 0, problem: expect.stringContaining("its records end early") }]);
});

test("snappy may be one bare block, as librdkafka writes it", () => {
  expect(inflate(SNAPPY, compressSync("records")).toString()).toBe("records");
});
