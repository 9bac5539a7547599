import { test } from "bun:test";
import { scratchDatabase } from "../e2e/support/clickhouse.ts";
import { namespaceIn } from "../e2e/support/elasticsearch.ts";
import { service } from "../e2e/support/services.ts";
import { expectAgreement } from "./agreement.ts";

test.each([
  ["clickhouse", scratchDatabase],
  ["elasticsearch", namespaceIn],
])("the kit's tables and measures equal plain SQL on %s", async (sink, scratch) => {
  await using place = scratch((await service(sink)).url);
  await expectAgreement(Number(process.env.SEED ?? 3), 25, place.settings);
});
