import { on } from "node:events";
import { Worker } from "node:worker_threads";
import { BadBody } from "../../ingestion/mod.ts";
import type { News, Reading, Tell } from "./reading.ts";

/** The last message says why the file could not be read, if so. */
export type Message = News | { readonly kind: "ended"; readonly problem: string | null };

/** As `readInParts`, but leaves this thread free for the warehouse. */
export async function readOnThread(reading: Reading, tell: Tell): Promise<void> {
  const worker = new Worker(new URL("./reading-main.ts", import.meta.url), { workerData: reading });
  try {
    for await (const [message] of on(worker, "message", { close: ["exit"] }) as AsyncIterable<[Message]>) {
      if (message.kind === "ended") {
        if (message.problem !== null) throw new BadBody(message.problem);
        return;
      }
      await tell(message);
      if (message.kind === "part") worker.postMessage("more");
    }
    throw new Error(`The thread that read ${reading.path} has ended early`);
  } finally {
    await worker.terminate();
  }
}
