import { expect, test } from "bun:test";
import { times } from "../../../test/exactness/random.ts";
import { Items, itemsIn } from "./items.ts";

test("pieces hold whole items, which can be told apart again whatever their text", () => {
  const texts = times(5000, (at) => `茶\n"${at}\n`);
  const items = new Items();
  for (const text of texts) items.add(text, 1, JSON.stringify({ text }));
  const pieces = items.encode();
  const lines = pieces.flatMap((piece) => [...itemsIn(piece)]).map((item) => Bun.JSONL.parse(String(item)));
  expect(pieces.length).toBeGreaterThan(1);
  expect(lines.map(([action, source]) => [action.index._id, source.text])).toEqual(
    texts.map((text) => [text, text]),
  );
});
