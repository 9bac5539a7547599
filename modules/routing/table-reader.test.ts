import { expect, test } from "bun:test";
import { insert } from "../../test/support/records.ts";
import { scratchFolder } from "../../test/support/warehouse.ts";
import { DiskLog } from "../ingestion/mod.ts";
import { TableReader } from "./table-reader.ts";

const ALL = { bytesMax: Infinity };
const entry = (receivedMs, ...records) => ({
  source: "cdc",
  receivedMs,
  snapshot: null,
  records: records.map((record) => JSON.stringify(record)),
  rejections: [],
});

async function withReader(check) {
  using folder = scratchFolder();
  const log = await DiskLog.open(folder.path, { retentionMs: Infinity });
  const reader = new TableReader(await log.follow("cdc"), "tips", () => 9000);
  await check(log, reader).finally(() => Promise.all([reader.close(), log.close()]));
}

test("it lags by the age of its oldest record until that can be queried, and never for another table's", () =>
  withReader(async (log, reader) => {
    const own = insert("tips", { id: 1 });
    await log.append(entry(2000, insert("menus", { id: 1, title: "tips" }), own));
    const { entries, to } = await reader.read({}, ALL);
    expect(entries).toEqual([entry(2000, own)]);
    expect(reader.lagAt({})).toEqual({ records: 2, ms: 7000 });
    await log.append(entry(3000, insert("menus", { id: 2 })));
    expect(reader.lagAt(to).records).toBe(1);
    expect(await reader.read(to, ALL)).toEqual({ entries: [], to });
    expect(reader.lagAt(to)).toEqual({ records: 0, ms: 0 });
  }));

test("what it held back is passed with its next record, and a replay of that gives the same", () =>
  withReader(async (log, reader) => {
    const from = {};
    await log.append(entry(1, insert("menus", { id: 1 })));
    expect((await reader.read(from, ALL)).to).toBe(from);
    const own = entry(2, insert("tips", { id: 1 }));
    const until = await log.append(own);
    expect(await reader.read(from, ALL)).toEqual({ entries: [own], to: until });
    await log.append(entry(3, insert("tips", { id: 2 })));
    expect(await reader.read(from, { ...ALL, until })).toEqual({ entries: [own], to: until });
  }));
