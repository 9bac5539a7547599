import { randomInt } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Option, program } from "commander";
import { interruption, runTests } from "../../infra/stack/e2e.ts";
import { mysqlFlavors } from "../e2e/support/services.ts";
import { faultsFor } from "./group/faults.ts";
import { runGroup } from "./group/run.ts";
import { SABOTAGES } from "./group/sabotages.ts";

const SINKS = ["clickhouse", "elasticsearch"];
const GUARDS = "guards";
const GUARD_FILES = ["test/faults/guards/guards.e2e.ts", "test/faults/guards/guards.faults.ts"];
const USUAL_COUNT = 100;
const ANSWERS_SHOWN = 3;

function positive(text) {
  if (!/^[1-9]\d*$/.test(text)) program.error(`Expected a whole number, 1 or more, got "${text}"`);
  return Number(text);
}

const options = program
  .name("make faults ARGS=")
  .option("--seed <n>", "fixes the shop and the plan of faults", positive, randomInt(1, 1_000_000))
  .addOption(new Option("--part <name>", "only this sink's group, or the guards").choices([...SINKS, GUARDS]))
  .option("--faults <n>", `how many strike each group (default: ${USUAL_COUNT})`, positive)
  .option("--only <pattern>", "only the group's faults whose names match")
  .addOption(new Option("--break <what>", "sabotage the group's processes").choices(Object.keys(SABOTAGES)))
  .parse()
  .opts();

const { seed, break: sabotage } = options;
const count = options.faults ?? SABOTAGES[sabotage]?.count ?? USUAL_COUNT;
const only = options.only ?? SABOTAGES[sabotage]?.shownBy;
const faultsOn = (sink) => faultsFor(sink).filter(({ name }) => new RegExp(only).test(name));
const interrupted = interruption();

function runGuards() {
  console.log(`\nThe guards of one process, with seed ${seed}`);
  return runTests(GUARD_FILES, { ...process.env, SEED: `${seed}` }, interrupted);
}

async function runOn(sink) {
  const folder = mkdtempSync(join(tmpdir(), "freshet-faults-"));
  console.log(`\n${count} faults on ${sink}, with seed ${seed}. The logs are in ${folder}`);
  const [faults, flavor] = [faultsOn(sink), mysqlFlavors().at(-1)];
  const { struck, wrong } = await runGroup({
    seed,
    sink,
    flavor,
    faults,
    count,
    sabotage,
    folder,
    interrupted,
    isRelentless: Boolean(only),
  });
  for (const { name } of faults)
    console.log(`${struck.filter((it) => it === name).length}`.padStart(5), name);
  if (wrong.length > 0) {
    const shown = JSON.stringify(wrong.slice(0, ANSWERS_SHOWN), null, 2);
    throw new Error(`${wrong.length} answers are wrong. The first are ${shown}`);
  }
  console.log("Every process answers as batch SQL does, and as one process alone");
  if (!process.env.KEEP) rmSync(folder, { recursive: true });
}

const parts = (options.part ? [options.part] : [...SINKS, GUARDS]).filter((part) =>
  part === GUARDS ? !only : faultsOn(part).length > 0,
);
if (parts.length === 0) program.error(`No fault matches "${only}"`);

for (const part of parts) {
  const startMs = Date.now();
  await (part === GUARDS ? runGuards() : runOn(part)).catch((error) => {
    const flags = Object.entries({ ...options, part }).map(([name, value]) =>
      name === "only" ? `--only '${value}'` : `--${name} ${value}`,
    );
    program.error(`\n${error.stack ?? error}\n\nTo replay: make faults ARGS="${flags.join(" ")}"`);
  });
  console.log(`Passed in ${Math.round((Date.now() - startMs) / 1000)} s`);
}
process.exit();
