import { expect } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { randomQuery, sampleCubes } from "../../e2e/support/random-query.ts";
import { settle } from "../../exactness/delivery.ts";
import { DIALECTS } from "../../exactness/dialects.ts";
import { times } from "../../exactness/random.ts";
import { randomShop } from "../../exactness/shop.ts";
import { apiAt, replyTo } from "./calls.ts";
import { Trial } from "./trial.ts";

const ODD_NUMBERS =
  "0 -0 -1 0.5 1e400 -1e-400 1e15 9007199254740993 99999999999999999999999 253402300800000".split(" ");
const ODD_TEXTS = [
  ...["", " ", "\0", "'\"\\", "%", "$1", "😀", "constructor", "__proto__", "NaN", "x".repeat(3000)],
  ...["0000-00-00", "0001-01-01", "9999-12-31 23:59:59", "2021-02-30", "+99:99", "last 99999999999 days"],
  ...ODD_NUMBERS,
];
/** As JSON, since some have no other form. */
const ODD_VALUES = [
  ...'null true [] [null] [[]] {} {"__proto__":{"a":1}} {"toString":1} {"rawJSON":"1"} "\\ud800"'.split(" "),
  ...ODD_NUMBERS,
  ...ODD_TEXTS.map((text) => JSON.stringify(text)),
];
const PARAMETERS = ["date", "from", "to", "limit", "timezone", "order", "orders.time.gt", "orders.amount"];
const TOKEN = /"(?:[^"\\]|\\.)*"|[\w.+-]+|[^\s"]/g;
const SQL = `WITH t AS (SELECT mid, time, during_time AS d FROM dwd_traffic_page_view WHERE mid LIKE 'm%' LIMIT 9)
  SELECT mid, max(d) / 2 AS d, CAST(min(time) AS DATE) AS day, round(1.5, 1) AS n FROM t GROUP BY 1 ORDER BY 2 LIMIT 5`;

/** Puts an odd value, or another part of the same JSON, in the place of one of its parts. */
function reshaped(random, text) {
  const root = { json: JSON.parse(text) };
  const placesIn = (parent) =>
    Object.entries(parent ?? {}).flatMap(([key, value]) => [
      { parent, key, value },
      ...(typeof value === "object" ? placesIn(value) : []),
    ]);
  const places = placesIn(root);
  const { parent, key } = random.pick(places);
  const replacement = random.chance(0.75)
    ? random.pick(ODD_VALUES)
    : JSON.stringify(random.pick(places).value);
  parent[key] = random.chance(0.1) && parent !== root ? undefined : "<here>";
  return JSON.stringify(root.json).replace('"<here>"', () => replacement);
}

/** Drops, repeats or replaces a token, or ends there. */
function garbled(random, text) {
  const tokens = [...text.matchAll(TOKEN)];
  const { 0: token, index } = random.pick(tokens);
  const instead = random.pick(["", `${token} ${token}`, random.pick(tokens)[0], random.pick(ODD_VALUES)]);
  return text.slice(0, index) + (random.chance(0.2) ? "" : instead + text.slice(index + token.length));
}

const mutant = (random, json) => (random.chance(0.8) ? reshaped : garbled)(random, json);

async function expectNoFailure(url, path, body) {
  const reply = await replyTo(url, path, body, {
    method: body === undefined ? "GET" : "POST",
    keepalive: true,
  });
  expect(reply.status, `${path} ${body?.slice(0, 2000)}`).toBeLessThan(500);
  return reply;
}

/** Damaged queries, by each way in which one can be asked. */
export async function fuzzQueries(url, random, count = 40) {
  const api = apiAt(url);
  const [cubes, { reports }] = [await sampleCubes(api), await api.get("/v1/meta")];
  const parameter = () => `${random.pick(PARAMETERS)}=${encodeURIComponent(random.pick(ODD_TEXTS))}`;
  for (let left = count; left > 0; left--) {
    const query = mutant(random, JSON.stringify(randomQuery(random, cubes)));
    const [path, body] = random.pick([
      ["/v1/query", query],
      ["/v1/query", query],
      ["/v1/explain", query],
      ["/cubejs-api/v1/load", `{"query":${query}}`],
      [`/v1/query?measures=orders.count&${parameter()}&${parameter()}`],
      [`/v1/bi/${random.pick(reports).name}?${parameter()}`],
      ["/v1/sql", JSON.stringify({ sql: garbled(random, SQL) })],
    ]);
    await expectNoFailure(url, path, body);
  }
}

async function fuzzParcels(url, random, countPerTool, parcelsOf) {
  for (const dialect of DIALECTS) {
    const parcels = parcelsOf(randomShop(random, dialect));
    const picked = times(countPerTool, () => random.pick(parcels));
    for (const [source, own] of Map.groupBy(picked, ({ source }) => source)) {
      const lines = own.map((parcel) => mutant(random, random.pick(parcel.lines)));
      const { code } = await expectNoFailure(url, `/v1/ingest/${source}?wait=true`, lines.join("\n"));
      expect(code).toBeOneOf([undefined, "no_usable_records", "invalid_body"]);
    }
  }
}

/** Damaged changes from every tool, to tables that the model lacks, so that no answer changes. */
export function fuzzEnvelopes(url, random) {
  const renamed = (line) => line.replaceAll('"table":"', '"table":"other_');
  return fuzzParcels(url, random, 30, ({ parcels }) =>
    parcels.flatMap(({ source, lines }) => (source === "cdc" ? { source, lines: lines.map(renamed) } : [])),
  );
}

/** No oracle can say what damaged rows mean. But every query must work on them, and the log must give them again. */
export async function fuzzRows(seed, count) {
  await using trial = new Trial(seed, 0);
  const { url } = await trial.start();
  await fuzzParcels(url, trial.random, count, ({ parcels }) => parcels);
  await fuzzQueries(url, trial.random, count);

  const { cubes } = await trial.server.get("/v1/meta");
  const totals = () =>
    Promise.all(
      cubes.map(({ measures }) => trial.server.query({ measures: measures.map(({ name }) => name) })),
    );
  const before = await totals();
  expect(await trial.server.stop()).toMatchObject({ code: 0 });
  rmSync(join(trial.folder.path, "generation-1"), { recursive: true });
  await trial.start();
  await settle(trial.server);
  expect(await totals()).toEqual(before);
}
