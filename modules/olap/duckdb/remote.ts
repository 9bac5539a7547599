// Appending to DuckDB blocks the calling thread, so the database runs on one of its own, which the whole process shares.
import { Worker } from "node:worker_threads";
import type { Call, Methods, Outcome } from "./protocol.ts";

const waiting = new Map<number, PromiseWithResolvers<unknown>>();
let worker: Worker | undefined;
let lastId = 0;

export type Remote = <Method extends keyof Methods>(
  method: Method,
  args: Parameters<Methods[Method]>,
  transfer?: ArrayBuffer[],
) => ReturnType<Methods[Method]>;

/** Calls the methods of a new `Database` on the worker. */
export function remoteDatabase(): Remote {
  const database = ++lastId;
  return ((method, args, transfer = []) => {
    const call: Call = { id: ++lastId, database, method, args };
    const reply = Promise.withResolvers<unknown>();
    waiting.set(call.id, reply);
    worker ??= startWorker();
    worker.ref();
    worker.postMessage(call, transfer);
    return reply.promise;
  }) as Remote;
}

function startWorker(): Worker {
  const started = new Worker(new URL("./worker/main.ts", import.meta.url));
  started.on("message", (outcome: Outcome) => {
    const reply = waiting.get(outcome.id);
    waiting.delete(outcome.id);
    if (waiting.size === 0) started.unref();
    if ("error" in outcome) reply?.reject(new Error(`DuckDB: ${outcome.error}`));
    else reply?.resolve(outcome.result);
  });
  const fail = (error: unknown): void => {
    if (worker === started) worker = undefined;
    for (const reply of waiting.values()) reply.reject(error);
    waiting.clear();
  };
  return started.on("error", fail).on("exit", () => fail(new Error("DuckDB's thread has ended")));
}
