import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Unavailable } from "../../modules/links/mod.ts";
import { startProcess } from "../support/process.ts";
import { insert, line, order, page, update } from "../support/records.ts";
import { openWarehouse, scratchFolder } from "../support/warehouse.ts";

test("a dimension that changes and changes back just before a kill still repairs its facts", async () => {
  using folder = scratchFolder();
  const start = () => startProcess({ FRESHET_DATA_DIR: folder.path });
  await using first = await start();
  await first.send("cdc", [
    insert("user_info", { id: 1, gender: "M" }),
    insert("order_info", order(1)),
    insert("order_detail", line(1, 1)),
  ]);
  await first.stop();

  await using second = await start();
  await second.send("cdc", [update("user_info", { id: 1, gender: "F" }, { gender: "M" })]);
  // Without wait=true the repair is put off, and the page view makes the change back part of a silent replay.
  for (const [source, record] of [
    ["cdc", update("user_info", { id: 1, gender: "M" }, { gender: "F" })],
    ["applog", page("d")],
  ]) {
    await second.post(`/v1/ingest/${source}`, JSON.stringify(record));
    await Bun.sleep(30);
  }
  while ((await second.rows("page_views", ["count"]))[0][0] === 0) await Bun.sleep(5);
  await second.stop("SIGKILL");

  await using third = await start();
  expect(await third.rows("order_lines", [], ["gender"])).toEqual([["M"]]);
});

test("a repair that was owed is done, even if the replay meets the dimension before the fact", async () => {
  using folder = scratchFolder();
  {
    await using first = await openWarehouse({ FRESHET_DATA_DIR: folder.path });
    await first.send("cdc", [insert("order_info", order(1)), insert("order_detail", line(1, 1))]);
    const { parts, runner } = first.freshet.warehouse;
    parts.sink.query = () => Promise.reject(new Unavailable("the sink is down"));
    for (const [source, record] of [
      ["cdc", insert("user_info", { id: 1, gender: "F" })],
      ["applog", page("d")],
    ]) {
      await first.post(`/v1/ingest/${source}`, JSON.stringify(record));
      await runner.taken.reached(await parts.log.end());
    }
  }
  // The replay then takes the order and the user in one batch.
  rmSync(join(folder.path, "generation-1", "state"), { recursive: true });
  await using second = await openWarehouse({ FRESHET_DATA_DIR: folder.path });
  expect(await second.rows("order_lines", [], ["gender"])).toEqual([["F"]]);
});
