import { differences } from "../../exactness/comparison.ts";
import { settle } from "../../exactness/delivery.ts";
import { randomFrom } from "../../exactness/random.ts";

/** An API that keeps its answers, with their rows in one order. */
function recorded(api) {
  const answers = new Map();
  const keeping = (ask) => async (question) => {
    const rows = await ask(question);
    answers.set(JSON.stringify(question), rows.map((row) => JSON.stringify(row)).sort());
    return rows;
  };
  return { answers, query: keeping(api.query), bi: keeping(api.bi) };
}

/** Asks all the same questions of each process. Gives the answers that are not those of batch SQL, or of the process alone. */
export async function wrongAnswers(alone, members, shop, seed) {
  const wrong = [];
  let expected = null;
  for (const { name, api } of [alone, ...members]) {
    await settle(api);
    const own = recorded(api);
    const found = await differences(own, shop, randomFrom(seed));
    expected ??= own.answers;
    const unlike = [...own.answers].find(([question, rows]) => !Bun.deepEquals(rows, expected.get(question)));
    if (unlike && found.length === 0) found.push({ question: unlike[0], unlike: alone.name });
    wrong.push(...found.map((difference) => ({ process: name, ...difference })));
  }
  return wrong;
}
