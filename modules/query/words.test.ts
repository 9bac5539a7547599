import { expect, test } from "bun:test";
import { randomFrom, times } from "../../test/exactness/random.ts";
import { highlighter } from "./highlight.ts";
import { wordFinder } from "./spellings.ts";
import { wordGroups } from "./words.ts";

const PIECES = [..."小米手机壳⼿𠀀aZéİßΣςйＡ１0.．-_ ™²º①Ⅱｶカกั한<&]^\\🍵\ufe0f", "e\u0301", "и\u0306"];

test("any text is found by itself, and is still there under its highlights", () => {
  const { between, pick } = randomFrom(1);
  for (const text of times(1000, () => times(between(1, 8), () => pick(PIECES)).join(""))) {
    const missed = wordGroups(text).filter((words) => !words.some((word) => wordFinder(word).test(text)));
    expect(missed, JSON.stringify(text)).toEqual([]);
    const html = highlighter(text)(text);
    expect([html.isWellFormed(), html.replace(/<\/?em>/g, "")]).toEqual([true, Bun.escapeHTML(text)]);
  }
});
