// Loaded into each process of the group. It takes an order from each line of standard input, and answers "struck" or "missed".
import { writeSync } from "node:fs";
import { createInterface } from "node:readline";
import { Connections } from "../../../modules/ingestion/log/kafka/client/connections.ts";
import { SABOTAGES } from "./sabotages.ts";
import { watchSteps, wrap } from "./steps.ts";

const PATIENCE_MS = 10_000;
const UNKNOWN_MEMBER = 25;
let armed = null;
let silence = null;

const answer = (hasStruck) => writeSync(1, hasStruck ? "struck\n" : "missed\n");

function disarm(hasStruck) {
  clearTimeout(armed.timer);
  armed = null;
  answer(hasStruck);
}

const orders = createInterface(process.stdin);
// It must not outlive a run that is killed.
orders.on("close", () => process.exit(1));
orders.on("line", (line) => {
  const { signal, step, cutOffMs } = JSON.parse(line);
  if (cutOffMs) silence = Bun.sleep(cutOffMs);
  else armed = { signal, step, timer: setTimeout(disarm, PATIENCE_MS, false) };
});

// The process sends itself the signal, so that it gets no further than the step.
watchSteps((step) => {
  if (step !== armed?.step) return;
  const { signal } = armed;
  disarm(true);
  process.kill(process.pid, signal);
});

// Only its requests to the group are held up. The next heartbeat tells whether it was expelled meanwhile.
wrap(Connections, "send", async (call, _, { name, fields }) => {
  if (!silence || !fields?.groupId) return call();
  await silence;
  if (name !== "Heartbeat") return call();
  silence = null;
  const reply = call();
  reply
    .then(
      ({ errorCode }) => errorCode === UNKNOWN_MEMBER,
      () => false,
    )
    .then(answer);
  return reply;
});

SABOTAGES[process.env.FAULTS_BREAK]?.apply();
