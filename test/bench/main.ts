import { cpus } from "node:os";
import { InvalidArgumentError, program } from "commander";
import { measureEmbedded } from "./embedded.ts";
import { show } from "./measure.ts";
import { PEERS } from "./peers/compare.ts";
import { measureStack } from "./stack.ts";

function peerNames(list) {
  const names = list === "none" ? [] : list.split(",");
  if (names.every((name) => Object.hasOwn(PEERS, name))) return names;
  throw new InvalidArgumentError(`Choose among ${Object.keys(PEERS).join(", ")}, or none.`);
}

const options = program
  .option(
    "--sinks <names>",
    "duckdb runs on the embedded parts, the others with Kafka and Redis",
    "duckdb,clickhouse,elasticsearch",
  )
  .option("--peers <names>", "engines to run on the input of duckdb, or none", peerNames, Object.keys(PEERS))
  .option("--records <n>", "records in the bulk load, and a tenth for Elasticsearch", Number, 3_000_000)
  .option("--days <n>", "days that they span", Number, 3)
  .option("--devices <n>", "devices in use", Number, 200_000)
  .option("--displays <n>", "displays on a page", Number, 1)
  .option("--hot-sku <share>", "share of order lines on one SKU", Number, 0)
  .option("--mess <share>", "share of records sent twice, and share sent up to an hour late", Number, 0.01)
  .option("--seed <n>", "seed of the shop", Number, 1)
  .option(
    "--rate <n>",
    "records a second while freshness is measured, and a tenth for Elasticsearch",
    Number,
    20_000,
  )
  .option("--seconds <n>", "how long freshness is measured", Number, 60)
  .option("--runtime <name>", "bun or deno", "bun")
  .parse()
  .opts();

show("machine", `${cpus().length} cores, ${cpus()[0].model}, ${process.arch}, ${options.runtime}`);
for (const sink of options.sinks.split(",")) {
  console.log(`\n${sink}`);
  const { records, rate } = options;
  if (sink === "duckdb") await measureEmbedded(options);
  else if (sink === "clickhouse") await measureStack(sink, options);
  else await measureStack(sink, { ...options, records: records / 10, rate: rate / 10 });
}
