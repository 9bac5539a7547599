import { expect, test } from "bun:test";
import { times } from "../../../../test/exactness/random.ts";
import { THINGS } from "../../things.contract.ts";
import { Rehearsal } from "./rehearsal.ts";

const { signal } = new AbortController();

test("a statement whose plan has no end is refused, and the next is not", async () => {
  const rehearsal = new Rehearsal();
  using _ = { [Symbol.dispose]: () => rehearsal.close() };
  const sql = times(26, () => 0).reduce((inner) => `SELECT *, * FROM (${inner})`, "FROM things");
  await expect(rehearsal.plan({ sql }, [THINGS], signal)).rejects.toThrow("to plan");
  expect(JSON.parse(await rehearsal.parse("SELECT 1", signal)).statements).toHaveLength(1);
});

test("statements that wait at the close fail for that reason, and start no process", async () => {
  const rehearsal = new Rehearsal();
  await rehearsal.parse("SELECT 1", signal);
  const outcomes = times(2, () => rehearsal.parse("SELECT 1", signal).catch(String));
  rehearsal.close();
  for (const outcome of await Promise.all(outcomes)) expect(outcome).toContain("closing");
});
