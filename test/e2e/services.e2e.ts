import { expect, test } from "bun:test";
import { isFree } from "../../infra/stack/ports.ts";
import { privateService } from "./support/services.ts";

test("a server that several tests start at once is one process, which stops", async () => {
  const redis = await privateService("redis");
  await redis.kill();
  await Promise.all([redis.start(), redis.start(), redis.start()]);
  await redis.stop();
  expect(await isFree(Number(new URL(redis.url).port))).toBe(true);
});
