import { expect, test } from "bun:test";
import { testDriver } from "freshet/testing";
import model from "./dedup.ts";

test("scans that come late or twice leave the same first and last", async () => {
  await using post = await testDriver(model);
  const scan = (depot, day) => ({ parcel: 1, depot, at: `2024-03-0${day} 09:00` });
  await post.send("scanners", [scan("Lyon", 2), scan("Nice", 3)]);
  await post.send("scanners", [scan("Lille", 1), scan("Lyon", 2)]);
  expect(await post.rows("dws_post_origin")).toMatchObject([{ parcel: "1", depot: "Lille" }]);
  expect(await post.rows("dws_post_whereabouts")).toMatchObject([{ parcel: "1", depot: "Nice" }]);
});
