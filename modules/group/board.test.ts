import { expect, test } from "bun:test";
import { Board } from "./board.ts";

test("a process hears that somebody waits on another, for as long as that lasts", async () => {
  const texts = {};
  const store = { post: async (news) => ({ ...Object.assign(texts, Object.fromEntries(news)) }) };
  let nowMs = 0;
  const [here, there] = [1, 2].map(() => new Board(store, {}, () => nowMs++));
  const heard = [];
  for (const isAwaited of [false, true, true, false]) {
    await there.exchange(new Map(), isAwaited);
    await here.exchange(new Map(), false);
    heard.push(here.isAwaited);
  }
  expect(heard).toEqual([false, true, true, false]);
  expect(here.standings).toBeEmpty();
});
