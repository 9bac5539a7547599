// What `readOnThread` runs.
import { once } from "node:events";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { fileProblem } from "../input-file.ts";
import { readInParts } from "./reading.ts";
import type { Message } from "./reading-thread.ts";

const port = parentPort as MessagePort;

function tell(message: Message): unknown {
  port.postMessage(message);
  return message.kind === "part" && once(port, "message");
}

const problem = await readInParts(workerData, tell).then(
  () => null,
  (error) => fileProblem(error) ?? Promise.reject(error),
);
tell({ kind: "ended", problem });
