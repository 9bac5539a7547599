import { parentPort } from "node:worker_threads";
import type { Call, Outcome } from "../protocol.ts";
import { LocalDatabase } from "./database.ts";

const databases = new Map<number, LocalDatabase>();

async function outcomeOf({ id, database: number, method, args }: Call): Promise<Outcome> {
  try {
    if (method === "open") {
      databases.set(number, await Reflect.apply(LocalDatabase.open, LocalDatabase, args));
      return { id, result: null };
    }
    const database = databases.get(number);
    if (!database) return { id, error: "the database is closed" };
    if (method === "close") databases.delete(number);
    return { id, result: await Reflect.apply(database[method], database, args) };
  } catch (error) {
    return { id, error: (error as Error).message };
  }
}

parentPort?.on("message", async (call: Call) => parentPort?.postMessage(await outcomeOf(call)));
