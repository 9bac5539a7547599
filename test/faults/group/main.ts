import { randomInt } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Option, program } from "commander";
import { interruption } from "../../../infra/stack/e2e.ts";
import { mysqlFlavors } from "../../e2e/support/services.ts";
import { faultsFor } from "./faults.ts";
import { runGroup } from "./run.ts";
import { SABOTAGES } from "./sabotages.ts";

const SINKS = ["clickhouse", "elasticsearch"];
const USUAL_COUNT = 100;
const ANSWERS_SHOWN = 3;

const options = program
  .name("make faults ARGS=")
  .option("--seed <n>", "fixes the shop and the plan of faults", Number, randomInt(1_000_000))
  .addOption(new Option("--sink <name>", "only this one").choices(SINKS))
  .option("--faults <n>", `how many strike on each sink (default: ${USUAL_COUNT})`, Number)
  .option("--only <pattern>", "only the kinds of fault whose names match")
  .addOption(new Option("--break <part>", "sabotage the processes").choices(Object.keys(SABOTAGES)))
  .parse()
  .opts();

const { seed, break: sabotage } = options;
const count = options.faults ?? SABOTAGES[sabotage]?.count ?? USUAL_COUNT;
const only = new RegExp(options.only ?? SABOTAGES[sabotage]?.shownBy);
const interrupted = interruption();

async function runOn(sink) {
  const faults = faultsFor(sink).filter(({ name }) => only.test(name));
  if (faults.length === 0) return console.log(`No fault on ${sink} matches ${only}`);
  if (!(count >= 1)) program.error("--faults must be a number, 1 or more");
  const folder = mkdtempSync(join(tmpdir(), "freshet-faults-"));
  console.log(`\n${count} faults on ${sink}, with seed ${seed}. The logs are in ${folder}`);
  const flavor = process.env.FLAVOR ?? mysqlFlavors().at(-1);
  const { struck, wrong } = await runGroup({ seed, sink, flavor, faults, count, sabotage, folder, interrupted });
  for (const { name } of faults) console.log(`${struck.filter((it) => it === name).length}`.padStart(5), name);
  if (wrong.length > 0) {
    const shown = JSON.stringify(wrong.slice(0, ANSWERS_SHOWN), null, 2);
    throw new Error(`${wrong.length} answers are wrong. The first are ${shown}`);
  }
  console.log("Every process answers as batch SQL does, and as one process alone");
  if (!process.env.KEEP) rmSync(folder, { recursive: true });
}

for (const sink of options.sink ? [options.sink] : SINKS) {
  await runOn(sink).catch((error) => {
    const flags = Object.entries({ ...options, sink }).map(([name, value]) =>
      name === "only" ? `--only '${value}'` : `--${name} ${value}`,
    );
    program.error(`\n${error.stack ?? error}\n\nTo replay: make faults ARGS="${flags.join(" ")}"`);
  });
}
process.exit();
