import { expect, test } from "bun:test";
import { Links, Unavailable } from "./mod.ts";

function linked() {
  const links = new Links();
  const diagnose = ({ message }) => (message === "no room" ? "full" : null);
  const link = links.add({ server: "Store", setting: "STORE_URL", address: "here", diagnose, ping() {} });
  return { links, link };
}

const refuse = () => Promise.reject(new Error("no room"));

test("one refused call holds nothing up, since no retry would ever clear it", async () => {
  const { links, link } = linked();
  expect(await link.attempt(refuse).catch((error) => error)).toBeInstanceOf(Unavailable);
  expect(links.outages).toEqual([]);
});

test("a retried write is an outage until it passes, even while reads do", async () => {
  const { links, link } = linked();
  const seen = [];
  await link.persist(async () => {
    await link.attempt(async () => {});
    if (seen.push(links.outages.map(({ message }) => message)) < 2) await refuse();
  });
  expect([...seen, links.outages]).toEqual([[], ["Store at here (STORE_URL) is full: no room"], []]);
});

test("retries end at an error that they cannot mend, and when Freshet stops", async () => {
  const { links, link } = linked();
  const wrong = new Error("wrong password");
  expect(await link.persist(() => Promise.reject(wrong)).catch((error) => error)).toBe(wrong);
  const stopped = link.persist(refuse).catch((error) => error);
  links.giveUp();
  expect(await stopped).toBeInstanceOf(Unavailable);
});
